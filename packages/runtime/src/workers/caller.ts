import { randomUUID } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { folderOwner, taskOf } from "@troupe/protocol";
import { Broker, createRemoteHost, type Home } from "@troupe/queue";
import { ifMissing, writeFileAtomic } from "@troupe/workspace";
import { treeFolder } from "../files/folders.ts";
import { move } from "../files/moves.ts";
import { crash, type Tree } from "../tree/tree.ts";

interface Options {
  url: string;
  /** These stay in this process. */
  ownTools: readonly string[];
  maxCommands: number | undefined;
}

/** The same tree, with its workspace calls sent to workers. */
export async function onWorkers(tree: Tree, { url, ownTools, ...options }: Options): Promise<Tree> {
  const { state, project, feed, stops } = tree;
  const broker = await Broker.connect(url, { warn: (message) => feed.warn(state.rootId, message) });
  try {
    const host = await createRemoteHost(broker, {
      tree: await identityOf(tree),
      project: `${hostname()} ${project.root}`,
      home: homeOf(tree),
      setup: project.settings.setup,
      confinement: tree.config.policy,
      local: tree.host,
      ownTools,
      masker: tree.masker,
      during: (taskId, work) => stops.during(taskId, work),
    });
    const close = async () => void (await Promise.all([tree.close(), host.close().finally(() => broker.close())]));
    // This machine's cores are no reason for a limit: each worker has its own.
    const maxCommands = options.maxCommands ?? project.settings.maxCommands ?? Number.POSITIVE_INFINITY;
    return { ...tree, config: { ...tree.config, maxCommands }, host, workers: host, close };
  } catch (error) {
    broker.close();
    throw error;
  }
}

/** A task's id is unique only on its own machine. */
async function identityOf({ home, state }: Tree): Promise<string> {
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
function homeOf(tree: Tree): Home {
  const { state, folders, project } = tree;
  return {
    store: folders.store,
    owner: state.rootId,
    include: () => [...state.written],
    hidden: { workspace: project.root, ignore: project.ignore },
    receive(taskId, merge) {
      const task = taskOf(state, taskId);
      const label = task.unsaved?.label ?? "a command on a worker";
      const apply = (_root: string, span: { from: string; to: string }) =>
        move(tree, task, { kind: "arrive", ...span, label }).catch((error) => {
          // The move stays planned, for the next run to finish.
          crash(tree, error);
          throw error;
        });
      return folders.inTurn(`merges into ${folderOwner(state, taskId).id}`, () => merge(apply));
    },
  };
}
