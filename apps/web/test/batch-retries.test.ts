import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { finish } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeInChromium } from "./scene.ts";

const CONFIG = `models: { scripted: { price: { input: 450000, output: 0 } } }
maxParallel: 2 # a small laptop
allowCommands:
  - npm test # quick
`;

describeInChromium("a batch's retries and the settings", (stage) => {
  it("counts every try, shows a row that failed its check as failed, and saves settings with their comments", async () => {
    const s = await stage(() => ({ ...finish(), usage: { inputTokens: 1 } }), {
      files: { "rows.csv": "prompt\nDo it\n" },
    });
    writeFileSync(join(s.home, "config.yaml"), CONFIG);
    const { batches } = s.runtime;
    const options = { ...s.defaults, id: "b", file: join(s.workspace, "rows.csv"), verify: "echo not yet; false" };
    await (await batches.start(options)).result;
    for (const _ of [2, 3]) await (await batches.retry("b")).result;

    const listed = s.page.waitForResponse("**/api/tasks");
    await s.open();
    expect([await (await listed).json(), (await s.runtime.list()).length > 0]).toEqual([[], true]);

    await s.open("batches");
    await s.page.getByRole("link", { name: /rows\.csv.*\$1\.35/ }).click();
    await s.page.locator(".figure", { hasText: "Cost$1.35" }).waitFor();
    await s.page.getByRole("tab", { name: "Succeeded" }).click();
    await s.sees("No such rows");
    await s.page.getByRole("tab", { name: "Failed" }).click();
    await s.page.getByRole("button", { name: /Failed verify.*\$1\.35/ }).click();
    await s.page.getByRole("link", { name: "Open the transcript" }).click();
    await s.page.locator(".ending", { hasText: /Failed.*not yet/s }).waitFor();
    await s.page.getByRole("banner").getByText("Failed", { exact: true }).waitFor();

    await s.open("settings");
    await s.page.locator("input[type=number]").last().fill("");
    await s.page.locator("textarea").first().fill("make\nnpm test");
    await s.press("Save");
    await s.sees("Saved");
    expect(readFileSync(join(s.home, "config.yaml"), "utf8")).toContain(
      "\n# a small laptop\nallowCommands:\n  - make\n  - npm test # quick\n",
    );
  });
});
