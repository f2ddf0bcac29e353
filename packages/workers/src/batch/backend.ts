import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger } from "@troupe/batch";
import { type BatchBackend, type Dispatch, ownerOf } from "@troupe/batch";
import type { Engine } from "@troupe/engine";
import { openStore } from "@troupe/workspace";
import { SnapshotExchange } from "../exchange.ts";
import type { Broker } from "../redis/broker.ts";
import { surveyWorkers } from "../worker/presence.ts";
import { describeProject, projectSpecName } from "./project-spec.ts";
import { RowQueue } from "./rows.ts";
import { openRedisBatchStore } from "./store.ts";

const POLL_MS = 100;
const POLLS_A_ROUND = 10;

/** Batches in Redis, whose rows run on its workers. The engine's journal is the one in that Redis. */
export function redisBackend({ services: { journal, env, home } }: Engine, broker: Broker): BatchBackend {
  const queue = new RowQueue(broker);
  const exchange = new SnapshotExchange(broker);
  const storeOf = (workspace: string) => openStore({ home, workspace, env });

  async function publish({ ledger, loadWorkspaceProject }: Dispatch): Promise<void> {
    if (!loadWorkspaceProject) return;
    const owner = ownerOf(ledger.id);
    for (const [workspace, base] of Object.entries((await ledger.record()).bases)) {
      const store = storeOf(workspace);
      await exchange.pull(store, base, { owner });
      await exchange.push(store, base, { owner });
      const project = await loadWorkspaceProject(workspace);
      const whole = await store.snapshot(workspace, { owner });
      const snapshot = await store.withoutHidden(whole, { owner, workspace, ignore: project.ignore });
      await exchange.push(store, snapshot, { owner, known: [base] });
      await ledger.attach(projectSpecName(workspace), describeProject(project, snapshot, env));
    }
  }

  /** Queues again any row whose job was lost when a worker or Redis died. */
  async function round(ledger: Ledger, warn: Dispatch["warn"]): Promise<void> {
    if ((await ledger.runState()).stop) return queue.withdraw(ledger.id);
    const admitted = await queue.advance(ledger.id);
    if (admitted.length === 0) return;
    const { workers, dead } = await surveyWorkers(broker);
    for (const { id, jobs } of dead) {
      const isUnderWay = (rowId: string) => admitted.some(({ key }) => key === JSON.stringify(rowId));
      if (jobs.some(({ row }) => row?.batchId === ledger.id && isUnderWay(row.rowId))) {
        warn(`The worker ${id} has died. Its rows go on with another.`);
      }
    }
    if (workers.length === 0) warn(`Waiting for a worker. Start one with: troupe worker --redis ${broker.address}`);
  }

  return {
    remote: true,
    store: openRedisBatchStore(broker),
    journal,

    async dispatch(dispatch) {
      const { ledger, rowIds, warn } = dispatch;
      if (rowIds.length > 0) await publish(dispatch);
      await queue.submit(ledger.id, rowIds);
      await round(ledger, warn);
      return {
        async done() {
          for (let poll = 1; await queue.isBusy(ledger.id); poll++) {
            await sleep(POLL_MS);
            if (poll % POLLS_A_ROUND === 0) await round(ledger, warn);
          }
        },
        // Workers read the reason to stop from the ledger.
        hold() {},
        interrupt() {},
      };
    },

    wake: (ledger, rowId) => queue.wake(ledger.id, rowId),
    isBusy: (batchId) => queue.isBusy(batchId),
    withdraw: (batchId) => queue.withdraw(batchId),

    async fetchSnapshots({ workspace, base, ownBase = base, head = base, taskId }) {
      const store = storeOf(workspace);
      for (const snapshot of new Set([base, ownBase, head])) await exchange.pull(store, snapshot, { owner: taskId });
      return store;
    },

    async publish(ledger, workspace, snapshot) {
      const known = [(await ledger.record()).bases[workspace] ?? []].flat();
      await exchange.push(storeOf(workspace), snapshot, { owner: ownerOf(ledger.id), known });
    },

    fleet: async () => ({
      address: broker.address,
      ...(await surveyWorkers(broker)),
      queuedRows: await queue.depth(),
    }),
    close: () => queue.close(),
  };
}
