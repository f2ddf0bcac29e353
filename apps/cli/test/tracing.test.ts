import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { startCollector } from "../../../packages/runtime/test/collector.ts";
import { stage } from "./harness.ts";

/** Runs a task, and tells from V8's coverage whether it loaded the code of tracing, of the terminal UI or of ACP. */
async function loaded(env = {}) {
  const NODE_V8_COVERAGE = scratchDir();
  const { code } = await (await stage()).start(["run", "hi"], { env: { ...env, NODE_V8_COVERAGE } }).exited;
  expect(code).toBe(0);
  const scripts = readdirSync(NODE_V8_COVERAGE)
    .flatMap((name) => JSON.parse(readFileSync(join(NODE_V8_COVERAGE, name), "utf8")).result)
    .filter(({ url }) => url.includes("/dist/chunk-"))
    .map(({ url }) => readFileSync(fileURLToPath(url), "utf8"));
  return ["resourceSpans", "?2026h", "agentCapabilities"].filter((mark) => scripts.some((text) => text.includes(mark)));
}

it("sends the whole trace before it exits, and loads no interface, nor tracing unless a collector is named", async () => {
  const collector = await startCollector();
  expect(await Promise.all([loaded(), loaded(collector.env)])).toEqual([[], ["resourceSpans"]]);
  expect(collector.paths()).toEqual([
    "invoke_agent code",
    "invoke_agent code > chat scripted",
    "invoke_agent code > execute_tool attempt_completion",
  ]);
});
