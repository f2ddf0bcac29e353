// Playwright drives only its own build of Firefox, so this goes through Puppeteer and WebDriver BiDi.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createRuntime } from "@troupe/runtime";
import { startServer } from "@troupe/server";
import {
  byMark,
  call,
  cleanEnv,
  describeWith,
  findProgram,
  finish,
  perTurn,
  scratchDir,
  scratchRepo,
  startModel,
} from "@troupe/testkit";
import { launch } from "puppeteer-core";
import { expect, it, onTestFinished } from "vitest";
import { assets, write } from "./scene.ts";

describeWith(["firefox-esr"], "Firefox", () => {
  it("starts a task, approves its subtask's write, and shows its chart and changes", async () => {
    const model = await startModel(
      byMark({
        ROOT: perTurn({ calls: [call("new_task", { mode: "code", message: "ONE" })] }, finish("All is done.")),
        ONE: perTurn(write("b.txt", "BBB\n"), finish()),
      }),
    );
    const [workspace, home] = [scratchRepo({ "a.txt": "A\n" }), scratchDir()];
    const env = { ...cleanEnv(home), TROUPE_HOME: home, ANTHROPIC_API_KEY: "sk-test-not-a-key" };
    const runtime = await createRuntime({ env });
    const defaults = { workspace, provider: "anthropic", model: "scripted", baseUrl: model.url };
    const server = await startServer({ runtime, env, defaults, assets });
    onTestFinished(() => server.close().then(() => runtime.close()));
    const browser = await launch({
      browser: "firefox",
      executablePath: findProgram("firefox-esr") ?? "firefox-esr",
      env: cleanEnv(scratchDir()),
    });
    onTestFinished(() => browser.close());

    const page = await browser.newPage();
    const faults: unknown[] = [];
    page.on("pageerror", (error) => faults.push(error));
    const sees = (selector, text = "") =>
      page.waitForSelector(`${selector}${text && `::-p-text(${text})`}`, { visible: true });
    const click = async (selector, text) => (await sees(selector, text)).click();
    await page.setViewport({ width: 1440, height: 900 });
    await page.goto(server.url);
    await (await sees("textarea")).type("ROOT\n");
    await click("button.attention");
    await click(".ask .primary:not([aria-disabled])");
    await sees(".top-bar ", "Completed");
    expect(readFileSync(join(workspace, "b.txt"), "utf8")).toBe("BBB\n");
    await click(".node > header > .button");
    await sees(".statechart [aria-current=step]");
    await click("[role=tab]", "Changes");
    await sees(".patch ", "+BBB");
    await page.reload();
    await sees(".ending ", "All is done.");
    expect(faults).toEqual([]);
  });
});
