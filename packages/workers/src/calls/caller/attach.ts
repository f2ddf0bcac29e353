import { randomUUID } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import {
  crash,
  keepClashing,
  type RunContext,
  receiveRepository,
  type SharedServices,
  treeFolder,
  updateFolder,
} from "@troupe/engine";
import { folderOwner, taskOf } from "@troupe/protocol";
import { ifMissing, writeFileAtomic } from "@troupe/workspace";
import { Broker } from "../../redis/broker.ts";
import { createRemoteHost } from "./host.ts";
import type { CallerFiles } from "./snapshot-sync.ts";

type Options = Parameters<NonNullable<SharedServices["attachWorkers"]>>[1];

/** The same tree, with its workspace calls sent to workers. */
export async function attachWorkers(run: RunContext, { url, ownTools, ...options }: Options): Promise<RunContext> {
  const { state, project, feed, stops } = run;
  const broker = await Broker.connect(url, { warn: (message) => feed.warn(state.rootId, message) });
  try {
    const host = await createRemoteHost(broker, {
      tree: await identityOf(run),
      project: `${hostname()} ${project.root}`,
      workspace: project.root,
      home: callerFilesOf(run),
      setup: project.settings.setup,
      confinement: run.config.policy,
      local: run.host,
      ownTools,
      masker: run.masker,
      during: (taskId, work) => stops.during(taskId, work),
    });
    const close = async () => void (await Promise.all([run.close(), host.close().finally(() => broker.close())]));
    // This machine's cores are no reason for a limit: each worker has its own.
    const maxCommands = options.maxCommands ?? project.settings.maxCommands ?? Number.POSITIVE_INFINITY;
    return { ...run, config: { ...run.config, maxCommands }, host, hostSetsUp: true, close };
  } catch (error) {
    broker.close();
    throw error;
  }
}

/** A task's id is unique only on its own machine. */
async function identityOf({ home, state }: RunContext): Promise<string> {
  const folder = treeFolder(home, state.rootId);
  const file = join(folder, "identity");
  const known = await readFile(file, "utf8").catch(ifMissing);
  if (known) return known;
  const identity = randomUUID();
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, identity);
  return identity;
}

/** A worker's changes arrive as a child's do: one merge at a time, each journalled before it touches the folder. */
function callerFilesOf(run: RunContext): CallerFiles {
  const { state, folders, project } = run;
  return {
    store: folders.store,
    owner: state.rootId,
    include: () => [...state.written],
    hidden: { workspace: project.root, ignore: project.ignore },
    async keepClashing(taskId, head, paths) {
      const notice = await keepClashing(folders, taskId, head, paths);
      if (notice) run.feed.warn(taskId, notice);
    },
    repositoryOf: (root) =>
      [...state.tasks.values()].find(({ id, repository }) => repository?.fromWorker && folders.of(id).root === root)
        ?.repository?.snapshot,
    receiveRepository: (taskId, repository) => receiveRepository(run, taskId, repository),
    receive({ taskId }, merge) {
      const task = taskOf(state, taskId);
      const label = task.unsaved?.label ?? "a command on a worker";
      const apply = (span: { from: string; to: string }) =>
        updateFolder(run, task, { kind: "arrive", ...span, label }).catch((error) => {
          // The update stays planned, for the next run to finish.
          crash(run, error);
          throw error;
        });
      return folders.mergeLock.run(() => merge(apply), folderOwner(state, taskId).id);
    },
  };
}
