import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { locations } from "@troupe/project";
import { byMark, call, finish, perTurn } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeInChromium, write } from "./scene.ts";

/** Gives the user a `verify` that passes once the returned function is called. */
function gatedVerify({ env, home }, settings = {}) {
  const { configDir } = locations(env);
  const verify = `until test -e ${join(home, "open")}; do sleep 0.05; done; echo ALL-$((1+1))-PASS`;
  mkdirSync(configDir, { recursive: true });
  writeFileSync(join(configDir, "config.json"), JSON.stringify({ verify, ...settings }));
  return () => writeFileSync(join(home, "open"), "");
}

describeInChromium("delivery on the page", (stage) => {
  it("shows one subtask verifying while the other waits to merge, and then the commands", async () => {
    const calls = ["ONE", "TWO"].map((message) => call("new_task", { mode: "code", message }));
    const s = await stage(
      byMark({
        ROOT: perTurn({ calls }, finish()),
        ONE: perTurn(write("one.txt", "1\n"), finish()),
        TWO: perTurn(write("two.txt", "2\n"), finish()),
      }),
    );
    const pass = gatedVerify(s, { setup: "echo ready" });
    const run = await s.runtime.start({ ...s.defaults, id: "t", prompt: "ROOT", yes: true });
    await s.open("tasks/t");
    const row = (hasText) => s.page.getByRole("treeitem").filter({ hasText });
    await row("Waiting for its turn to merge").waitFor();
    await row("Verifying").locator(".name").click();
    await s.page.locator(".node[data-selected=true]", { hasText: "Verifying" }).waitFor();
    await s.sees(/^behind t\.\d$/);
    await s.inState("delivering");
    await s.tab("Delivery");
    await s.inState("verifying");
    await row(/^Delivery$/)
      .locator("path[data-tone=tool]")
      .waitFor();
    await row("Waiting for its turn to merge").locator(".name").click();
    await s.inState("queued");
    pass();
    await s.inState("delivered");
    await s.sees("$ echo ready");
    await s.sees("ALL-2-PASS");
    expect((await run.result).status).toBe("completed");
  });

  it("shows a batch's delivery while it applies", async () => {
    const s = await stage(perTurn(write("b.txt", "B\n"), finish()), { files: { "rows.csv": "prompt\nDo it\n" } });
    const pass = gatedVerify(s);
    await s.runtime.batches.start({
      ...s.defaults,
      id: "b",
      file: join(s.workspace, "rows.csv"),
      yes: true,
      apply: true,
    });
    await s.open("batches/b");
    await s.inState("verifying");
    pass();
    await s.inState("completed");
    await s.tab("Delivery");
    await s.inState("delivered");
    expect(s.read("b.txt")).toBe("B\n");
  });
});
