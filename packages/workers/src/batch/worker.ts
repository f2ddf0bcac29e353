import { join } from "node:path";
import {
  Claim,
  isReady,
  Ledger,
  ownerOf,
  type RowEnvironment,
  readyAfter,
  runOptionsOf,
  runRow,
  setUpCopy,
} from "@troupe/batch";
import type { Engine } from "@troupe/engine";
import { copyFolder, createEngine, treeFolder } from "@troupe/engine";
import type { Env, Project } from "@troupe/project";
import { KeyedLock } from "@troupe/protocol";
import { hashOf, openStore, reuseCopies, type SnapshotStore } from "@troupe/workspace";
import { SnapshotExchange } from "../exchange.ts";
import { openRedisJournal } from "../journal/journal.ts";
import type { JobKind, WorkerContext } from "../worker/worker.ts";
import { ProjectCheckouts, removeUnlessKept } from "./checkouts.ts";
import { withSnapshots } from "./journal-snapshots.ts";
import { envWith, ProjectSpec, projectIn, projectSpecName, withoutOwnKeys } from "./project-spec.ts";
import type { RowJob } from "./rows.ts";
import { RowQueue } from "./rows.ts";
import { openRedisBatchStore } from "./store.ts";

/** A workspace on a worker. It has a home of its own, for its snapshots and its rows' copies. */
interface Checkout {
  home: string;
  project: Project;
  store: SnapshotStore;
}

/** Has a worker run batch rows, each as a whole tree. */
export const rowJobs =
  ({ env, home }: { env: Env; home: string }): JobKind =>
  async (worker) => {
    const { broker, draining } = worker;
    const engine = await createEngine({ env }, { journal: openRedisJournal(broker) });
    const checkouts = await ProjectCheckouts.open<Checkout>(home);
    const services = { ...engine.services, env: await withoutOwnKeys(env, home) };
    const store = openRedisBatchStore(broker);
    const queue = new RowQueue(broker);
    const rowLock = new KeyedLock<string>();
    const dropSpares = reuseCopies(home);

    async function run({ batchId, rowId, signal, retried, deaths }: RowJob): Promise<boolean> {
      const ledger = new Ledger(store, batchId);
      if (deaths) return giveUp(ledger, rowId, deaths).then(() => true);
      // The last of the rows that it needs queues it again.
      if (!(await isReady(ledger, rowId))) return true;
      const environment = environmentOnWorker(worker, { ...engine, services }, checkouts, { ledger, signal });
      const row = await runRow(environment, ledger, rowId, { signal, retried, handOver: draining });
      await queue.add(batchId, await readyAfter(ledger, rowId));
      return !(draining.aborted && row?.status === "interrupted");
    }

    // A worker that was only slow may be given its own row again, and then lets its first run of it end.
    await queue.serve(worker, (job) => rowLock.run(() => run(job), JSON.stringify([job.batchId, job.rowId])));

    async function close(): Promise<void> {
      await Promise.all([engine.tasks.close(), queue.close(), dropSpares().then(() => checkouts.close())]);
    }
    return { close };
  };

async function giveUp(ledger: Ledger, rowId: string, deaths: number): Promise<void> {
  const claim = await Claim.take(ledger, rowId);
  await claim?.save({ status: "failed", error: `${deaths} workers died while they ran this row.` });
  if (claim) await ledger.announceEnd(rowId);
}

function environmentOnWorker(
  { broker }: WorkerContext,
  engine: Engine,
  checkouts: ProjectCheckouts<Checkout>,
  { ledger, signal }: { ledger: Ledger; signal: AbortSignal },
): RowEnvironment {
  const exchange = new SnapshotExchange(broker);
  const { warn } = broker;
  const { services } = engine;

  return async ({ workspace, taskId, base, head = base, onto = base }, work) => {
    const spec = ProjectSpec.parse(await ledger.attachment(projectSpecName(workspace)));
    const options = runOptionsOf((await ledger.runState()).config);
    const env = envWith(spec, services.env);

    async function checkOut(home: string): Promise<Checkout> {
      const [root, owner] = [join(home, "files"), ownerOf(ledger.id)];
      const store = openStore({ home, workspace: root, userPath: workspace, env });
      await exchange.pull(store, spec.snapshot, { owner });
      await store.createCopy({ snapshot: spec.snapshot, to: root });
      const project = await projectIn(root, spec, env);
      // Each row's copy then starts with the dependencies in place, as it does from the user's own folder.
      await setUpCopy({ root, project, env, options, signal }, warn);
      // A setup that was cut short has to run again.
      signal.throwIfAborted();
      return { home, project, store };
    }

    return checkouts.use(hashOf(JSON.stringify(spec)), checkOut, async ({ home, project, store }) => {
      let last = base;
      const pull = (snapshot: string) => exchange.pull(store, snapshot, { owner: "redis" });
      const push = async (snapshot: string) => {
        await exchange.push(store, snapshot, { owner: taskId, known: [base, last] });
        last = snapshot;
      };
      try {
        for (const snapshot of new Set([base, head, onto])) await pull(snapshot);
        const journal = withSnapshots(services.journal, { push, pull });
        const there = { ...services, env, journal, home };
        return await work({ engine, services: there, project, warn, publish: push, fetch: pull });
      } finally {
        // If the row comes back, it may have been elsewhere meanwhile.
        await store.removeCopy(copyFolder(home, taskId));
        await removeUnlessKept(treeFolder(home, taskId), ["kept"]);
        await store.drop(taskId);
      }
    });
  };
}
