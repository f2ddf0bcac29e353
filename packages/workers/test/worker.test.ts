import { describeWithRedis, startRedis, until } from "@troupe/testkit";
import { Queue } from "bullmq";
import { expect, it, onTestFinished } from "vitest";
import { announce, listWorkers, surveyWorkers } from "../src/worker/presence.ts";
import { startWorker } from "../src/worker/worker.ts";
import { connect } from "./connect.ts";

/** A worker on two queues, whose jobs run until they are let go. */
async function scene(concurrency: number) {
  const broker = await connect((await startRedis()).url);
  const running = new Map<string, () => void>();
  const done: string[] = [];
  const seen = { peak: 0 };
  const process = async ({ name }, _, signal) => {
    await new Promise<void>((resolve) => {
      seen.peak = Math.max(seen.peak, running.set(name, resolve).size);
      signal.addEventListener("abort", () => resolve());
    });
    running.delete(name);
    done.push(name);
  };
  const kinds = ["one", "two"].map((queue) => async ({ consume }) => {
    await consume({ queue, describe: ({ name }) => ({ label: `job ${name}` }), process });
    return { close: async () => {} };
  });
  const worker = await startWorker(broker, { concurrency, kinds, silentMs: 2000 });
  onTestFinished(() => worker.abort());
  const [one, two] = ["one", "two"].map((name) => new Queue(name, broker.bull));
  return { broker, worker, one, two, running, done, seen };
}

describeWithRedis("a worker", () => {
  it("holds one limit over all of its queues", async () => {
    const { one, two, running, done, seen } = await scene(2);
    await Promise.all(["a", "b", "c"].flatMap((name) => [one.add(`1${name}`, {}), two.add(`2${name}`, {})]));
    while (done.length < 6) {
      const before = done.length;
      await until(() => running.size >= Math.min(2, 6 - before));
      running.values().next().value();
      await until(() => done.length > before);
    }
    expect([seen.peak, new Set(done).size]).toEqual([2, 6]);
  });

  it("is listed as dead, with its last jobs, once it falls silent, and never if it signs off", async () => {
    const { broker, worker, one } = await scene(1);
    await one.add("first", {});
    const busy = await until(async () => (await listWorkers(broker)).find(({ jobs }) => jobs.length > 0));
    await announce(broker, { ...busy, id: "silent" }, 1);
    await worker.abort();
    await until(async () => (await listWorkers(broker)).length === 0);
    expect((await surveyWorkers(broker)).dead).toMatchObject([{ id: "silent", jobs: [{ label: "job first" }] }]);
  });

  it("shows what it does, and drains: it finishes that, takes nothing new, and leaves", async () => {
    const { broker, worker, one, running, done } = await scene(2);
    await one.add("first", {});
    await until(async () => (await listWorkers(broker))[0].jobs[0]?.label === "job first");
    const drained = worker.drain();
    await one.add("second", {});
    await until(async () => (await listWorkers(broker))[0].draining);
    running.get("first")();
    await drained;
    expect([done, await one.getWaitingCount(), await listWorkers(broker)]).toEqual([["first"], 1, []]);
  });
});
