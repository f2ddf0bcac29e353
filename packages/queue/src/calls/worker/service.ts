import { messageOf } from "@troupe/protocol";
import type { Job } from "bullmq";
import { removeQueue } from "../../redis/queues.ts";
import type { JobKind } from "../../worker/worker.ts";
import { cancelChannel, Envelope, type News, newsChannel, Order, queueOf, type Report } from "../order.ts";
import { Records } from "../records.ts";
import { Office, type OfficeOptions } from "./office.ts";

const POLL_MS = 1000;
const TIDY_MS = 3_600_000;
const NOT_UNDERSTOOD = "The worker does not understand this call. Run the same version of Troupe everywhere.";

/** Makes a worker take tool calls. */
export const toolCalls =
  (options: OfficeOptions): JobKind =>
  async (worker) => {
    const { broker, id } = worker;
    const { masker } = options;
    const office = await Office.open(worker, options);
    const records = new Records(broker);
    const running = new Map<AbortController, Envelope>();

    const tell = ({ tree, attempt }: Envelope, news: Omit<News, "attempt">) =>
      broker.publish(newsChannel(tree), JSON.stringify({ attempt, ...news }));

    function masked(report: Report): Report {
      const safe = masker.redact(report);
      return { ...safe, masks: masker.masksIn(safe) };
    }

    async function carryOut(envelope: Envelope, data: unknown, signal: AbortSignal): Promise<Report | undefined> {
      let claimed: Promise<boolean> | undefined;
      const claim = () => (claimed ??= records.claim(envelope));
      const output = (text: string) => tell(envelope, { output: masker.redact(text) });
      try {
        const order = Order.safeParse(data).data;
        if (!order) throw new Error(NOT_UNDERSTOOD);
        return await office.withStay(order, (stay) => stay.carryOut(order, { signal, output, claim }));
      } catch (error) {
        return (await claim()) ? { failure: `Worker ${id} failed: ${messageOf(error)}` } : undefined;
      }
    }

    async function process({ data }: Job, _token: string, aborted: AbortSignal): Promise<void> {
      const envelope = Envelope.parse(data);
      const stop = new AbortController();
      running.set(stop, envelope);
      const abort = () => stop.abort();
      aborted.addEventListener("abort", abort);
      const report = await carryOut(envelope, data, stop.signal)
        .then((done) => done && masked(done))
        .finally(() => {
          running.delete(stop);
          aborted.removeEventListener("abort", abort);
        });
      if (!report) return;
      const stored = records.finish(envelope, report);
      tell(envelope, { report });
      // If Redis is full, the caller must at least not wait for ever.
      await stored.catch(() => records.remove(envelope.record));
    }

    /** For a cancellation that was not heard, and for an order that its caller has given up. */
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
      broker.every(POLL_MS, () => office.sweep()),
      broker.every(TIDY_MS, () => office.tidy()),
    ];
    const consumption = { label: ({ name }: Job) => name, process };
    await worker.consume({ ...consumption, queue: queueOf(id, "run") });
    await worker.consume({ ...consumption, queue: queueOf(id, "check") }, { counted: false });

    return {
      folders: () => office.folders(),
      async close() {
        for (const end of endings) end();
        await office.close();
        await Promise.all([removeQueue(broker, queueOf(id, "run")), removeQueue(broker, queueOf(id, "check"))]);
      },
    };
  };
