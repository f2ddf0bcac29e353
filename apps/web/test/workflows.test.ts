import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { exportTask } from "@troupe/server";
import { byMark, finish, perTurn } from "@troupe/testkit";
import { expect, it } from "vitest";
import { assets, describeInChromium, held, write } from "./scene.ts";

const script = (second: string) => `
export const meta = { name: "pair", description: "Two agents", phases: [{ title: "Work" }, { title: "Check" }] };
phase("Work");
log("<b>two</b> at once");
await parallel([() => agent("ONE", { label: "first" }), () => agent("${second}", { label: "second" })]);
phase("Check");
return (await sh("exit 3", { label: "gate" })).code;
`;

const MACHINE = `
import { createMachine } from "xstate";
const region = (prompt, doing) => ({
  initial: doing,
  states: { [doing]: { invoke: { src: "agent", input: { prompt }, onDone: "done" } }, done: { type: "final" } },
});
export default createMachine({
  id: "release",
  initial: "preparing",
  states: {
    preparing: {
      type: "parallel",
      states: { code: region("ONE", "coding"), docs: region("TWO", "writing") },
      onDone: "cooling",
      after: { 600000: "late" },
    },
    cooling: { after: { 1: "shipped" } },
    late: { type: "final" },
    shipped: { type: "final" },
  },
});
`;

describeInChromium("workflows on the page", (stage) => {
  it("draws a script's phases and steps, opens an agent, scrubs, and tells reused steps from new ones", async () => {
    const two = held(finish("second is done"));
    const s = await stage(
      byMark({ ONE: perTurn(write("one.txt", "1\n"), finish()), TWO: two.step, THREE: perTurn(finish()) }),
      { files: { "pair.js": script("TWO") } },
    );
    const fetched: string[] = [];
    s.page.on("request", (request) => fetched.push(request.url()));
    const file = join(s.workspace, "pair.js");
    const start = () => s.runtime.workflows.start({ ...s.defaults, id: "t", file, yes: true });
    const step = (label, hasText) => s.page.locator(`.node:has([title=${label}])`, { hasText });
    const run = await start();
    await s.open("tasks/t");
    await step("first", "Completed").waitFor();
    await s.sees("1 of 2 done");
    await s.sees("<b>two</b> at once");
    expect(await s.page.locator(".to-come").allTextContents()).toEqual(["Check"]);

    await step("second", "Asking the model").getByRole("link").click();
    two.release();
    await s.page.getByRole("log").getByText("second is done").waitFor();
    await step("gate", "exit 3").waitFor();
    await run.result;

    writeFileSync(file, script("THREE"));
    await (await start()).result;
    await step("first", "reused").waitFor();
    await s.sees(/2 reused · 1 run · saved/);
    expect(await step("second", "Completed").textContent()).not.toContain("reused");

    await s.page.getByRole("slider").press("Home");
    await step("first", "").waitFor({ state: "detached" });
    expect(await s.page.locator(".to-come").allTextContents()).toEqual(["Work", "Check"]);
    expect(fetched.filter((url) => url.endsWith("layout.js"))).toEqual([]);
  });

  it("lays out a user's machine and lights its parallel states, live and in an export", async () => {
    const two = held(finish());
    const s = await stage(byMark({ ONE: perTurn(finish()), TWO: two.step }), { files: { "release.mjs": MACHINE } });
    const file = join(s.workspace, "release.mjs");
    const run = await s.runtime.workflows.start({ ...s.defaults, id: "t", file, yes: true });
    await s.open("tasks/t");
    await s.inState("done");
    expect(await s.page.locator("[aria-current=step] > span").allTextContents()).toEqual(["done", "writing"]);
    expect(await s.page.locator(".transition.taken").count()).toBe(1);
    await s.press("Map");
    await s.page.locator(".node", { hasText: "Asking the model" }).waitFor();
    two.release();
    await s.inState("shipped");
    await run.result;

    const exported = join(s.home, "run.html");
    writeFileSync(exported, await exportTask(s.runtime, "t", { format: "html", assets }));
    await s.page.goto(pathToFileURL(exported).href);
    await s.inState("shipped");
  });
});
