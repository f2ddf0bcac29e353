// The built library, doing one of the benchmarks' jobs.
import assert from "node:assert/strict";
import { createRuntime } from "troupe";
import { cpuMs, input, report } from "./figures.mjs";

const { job, url, count = 1, ...options } = input;
const runtime = await createRuntime();
const model = { provider: "openai-compatible", model: "scripted", baseUrl: url };

async function finish(starting) {
  const { status, error } = await (await starting).result;
  assert.equal(status, "completed", error);
}

const start = (more) => runtime.start({ ...model, prompt: "Work.", yes: true, ...options, ...more });

const JOBS = {
  async tasks() {
    await Promise.all(Array.from({ length: count }, () => finish(start())));
  },

  /** A second time in the same home, it replays. */
  workflow() {
    const run = ({ agent }) => Promise.all(Array.from({ length: count }, () => agent("Work.")));
    return finish(runtime.workflows.start({ ...model, id: "flow", run, yes: true, ...options }));
  },

  /** CPU and live memory at every `count`th turn of one task. */
  async long() {
    const samples = [];
    let turns = 0;
    let since = cpuMs();
    runtime.events$.subscribe(({ type }) => {
      if (type !== "reply.received" || ++turns % count !== 0) return;
      const turnMs = (cpuMs() - since) / count;
      globalThis.gc();
      samples.push({ turns, turnMs, heapMb: process.memoryUsage().heapUsed / 2 ** 20 });
      since = cpuMs();
    });
    await finish(start({ id: "long" }));
    return { samples };
  },

  resume: () => finish(runtime.resume("long", { ...model, message: "Stop." })),

  async list() {
    assert.equal((await runtime.list()).length, count);
  },
};

await report(JOBS[job]);
await runtime.close();
