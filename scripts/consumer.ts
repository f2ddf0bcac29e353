// A user's program, which check-install.mjs compiles and runs against an installed Troupe.
import assert from "node:assert/strict";
import { Observable } from "rxjs";
import { createRuntime } from "troupe";

const runtime = await createRuntime();
assert.ok(runtime.events$ instanceof Observable, "Troupe shares its user's copy of RxJS");

const tasks = await runtime.list();
// @ts-expect-error A status is one of a few words. Were the types lost, this would pass as `any`.
tasks.filter((task) => task.status === "no such status");

const flow = await runtime.workflows.start({
  ...{ provider: "openai-compatible", baseUrl: "http://127.0.0.1:1/v1", model: "none", args: 20 },
  run: async ({ args }) => args + 1,
});
const output: number | null = (await flow.result).output;
assert.equal(output, 21);

console.log(`${tasks.length} tasks`);
await runtime.close();
