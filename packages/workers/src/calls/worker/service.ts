import { messageOf } from "@troupe/protocol";
import type { Job as BullJob } from "bullmq";
import { removeQueue } from "../../redis/queues.ts";
import type { JobFacts } from "../../worker/presence.ts";
import type { JobKind } from "../../worker/worker.ts";
import { cancelChannel, Envelope, Job, type JobResult, type JobUpdate, queueOf, updatesChannel } from "../job.ts";
import { JobRecords } from "../records.ts";
import { CheckoutPool, type PoolOptions } from "./checkout-pool.ts";

const POLL_MS = 1000;
const TIDY_MS = 3_600_000;
const NOT_UNDERSTOOD = "The worker does not understand this call. Run the same version of Troupe everywhere.";

function describe({ name, data }: BullJob): JobFacts {
  const step = Job.shape.step.safeParse(data?.step).data;
  return { label: name, taskId: step && ("call" in step ? step.call.taskId : step.taskId) };
}

/** Makes a worker take tool calls. */
export const toolCalls =
  (options: PoolOptions): JobKind =>
  async (worker) => {
    const { broker, id } = worker;
    const { masker } = options;
    const pool = await CheckoutPool.open(worker, options);
    const records = new JobRecords(broker);
    const running = new Map<AbortController, Envelope>();

    const publish = ({ tree, attempt }: Envelope, update: Omit<JobUpdate, "attempt">) =>
      broker.publish(updatesChannel(tree), JSON.stringify({ attempt, ...update }));

    function masked(report: JobResult): JobResult {
      const safe = masker.redact(report);
      return { ...safe, masks: masker.masksIn(safe) };
    }

    async function runJob(envelope: Envelope, data: unknown, signal: AbortSignal): Promise<JobResult | undefined> {
      let claimed: Promise<boolean> | undefined;
      const claim = () => (claimed ??= records.claim(envelope));
      const output = (text: string) => publish(envelope, { output: masker.redact(text) });
      try {
        const job = Job.safeParse(data).data;
        if (!job) throw new Error(NOT_UNDERSTOOD);
        return await pool.withSession(job, (session) => session.runJob(job, { signal, output, claim }));
      } catch (error) {
        return (await claim()) ? { failure: `Worker ${id} failed: ${messageOf(error)}` } : undefined;
      }
    }

    async function process({ data }: BullJob, _token: string, aborted: AbortSignal): Promise<void> {
      const envelope = Envelope.parse(data);
      const stop = new AbortController();
      running.set(stop, envelope);
      const abort = () => stop.abort();
      aborted.addEventListener("abort", abort);
      const report = await runJob(envelope, data, stop.signal)
        .then((done) => done && masked(done))
        .finally(() => {
          running.delete(stop);
          aborted.removeEventListener("abort", abort);
        });
      if (!report) return;
      const stored = records.finish(envelope, report);
      publish(envelope, { report });
      // If Redis is full, the caller must at least not wait for ever.
      await stored.catch(() => records.remove(envelope.record));
    }

    /** For a cancellation that was not heard, and for a job that its caller has given up. */
    async function stopUnwanted(): Promise<void> {
      for (const [stop, { record, attempt }] of running) {
        const found = await records.read(record);
        if (found?.attempt !== attempt || found.cancelled || found.state === "withdrawn") stop.abort();
      }
    }

    const endings = [
      await broker.listen(cancelChannel(id), (cancelled) => {
        for (const [stop, { attempt }] of running) if (attempt === cancelled) stop.abort();
      }),
      broker.every(POLL_MS, stopUnwanted),
      broker.every(POLL_MS, () => pool.sweep()),
      broker.every(TIDY_MS, () => pool.tidy()),
    ];
    const consumption = { describe, process };
    await worker.consume({ ...consumption, queue: queueOf(id, "run") });
    await worker.consume({ ...consumption, queue: queueOf(id, "check") }, { counted: false });

    return {
      folders: () => pool.folders(),
      async close() {
        for (const end of endings) end();
        await pool.close();
        await Promise.all([removeQueue(broker, queueOf(id, "run")), removeQueue(broker, queueOf(id, "check"))]);
      },
    };
  };
