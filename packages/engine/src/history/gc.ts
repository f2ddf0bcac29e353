import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { messageOf, RootId, type Summary, summarise, type TreeRecord, UsageError } from "@troupe/protocol";
import { collectStores } from "@troupe/workspace";
import * as z from "zod";
import { treeFolder } from "../folders/folders.ts";
import { listKept } from "../folders/kept.ts";
import type { SharedServices } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import type { GcItem, GcOptions, Removal, RemoveOptions } from "./api.ts";
import { clearCopies, listCopies } from "./gc-copies.ts";
import { type IdleTree, readTree, withIdleTree } from "./idle-tree.ts";
import { clearRemains, halfRemoved, namesIn, removeTree } from "./remove.ts";

/** A folder with no task here may be that of a task whose journal is in Redis, so it has to be this old. */
const STRAY_MS = 7 * 24 * 3_600_000;

export const GcInput = z
  .strictObject({
    taskIds: z.array(z.string()),
    olderThanMs: z.number().nonnegative(),
    force: z.boolean(),
    dryRun: z.boolean(),
  })
  .partial();

export const RemoveInput = GcInput.pick({ force: true, dryRun: true });

export async function gc(services: SharedServices, input: GcOptions = {}): Promise<GcItem[]> {
  const options = parsed(GcInput, input);
  const trees = await services.journal.list();
  const unknown = options.taskIds?.find((id) => !trees.some(({ rootId }) => rootId === id));
  if (unknown !== undefined) throw new UsageError(`There is no root task with the id ${unknown}.`);

  const items: GcItem[] = [];
  for (const tree of trees)
    items.push(...(await attempt("task", tree.rootId, () => tidyTree(services, tree, options))));
  items.push(...(await clearStrays(services, options)));
  if (!options.dryRun) await collectStores(services.home, services.env);
  return items;
}

/** One thing that cannot be cleared does not keep the rest. */
const attempt = (kind: GcItem["kind"], name: string, work: () => Promise<GcItem[]>): Promise<GcItem[]> =>
  work().catch((error) => [{ kind, name, outcome: "failed", reason: messageOf(error) }]);

async function tidyTree(services: SharedServices, tree: TreeRecord, options: GcOptions): Promise<GcItem[]> {
  const { home, clock } = services;
  const { taskIds = [], olderThanMs = Number.POSITIVE_INFINITY, force, dryRun = false } = options;
  const { rootId: name } = tree;
  const isNamed = taskIds.includes(name);
  const kept = (reason: string): GcItem => ({ kind: "task", name, outcome: "kept", reason });
  if (tree.held) return isNamed ? [kept("it is running")] : [];

  const hasCopies = (await listCopies(home, name)).length > 0;
  const isDue = ({ updatedAt }: Summary) => isNamed || clock.now() - updatedAt > olderThanMs;
  if (!hasCopies && tree.summary && !isDue(tree.summary)) return [];

  const tidy = (idle: IdleTree) => tidyCopies(idle, home, dryRun);
  const { copies, summary, isUpdating } =
    hasCopies && !dryRun ? await withIdleTree(services, name, tidy) : await tidy(await readTree(services, name));
  if (!isDue(summary)) return copies;
  if (isUpdating) return [...copies, kept("a change to its files was cut off, which restore or resume mends")];
  if (copies.some(({ outcome }) => outcome === "kept")) return [...copies, kept("it has work in a copy")];
  const unmerged = unmergedIn(summary);
  if (unmerged.length > 0 && !force) return [...copies, kept(`the work of ${unmerged.join(", ")} was not merged`)];
  const [ignored] = listKept(home, name);
  if (ignored && !force) return [...copies, kept(`it keeps ignored files that were not delivered, such as ${ignored}`)];

  if (!dryRun) await removeTree(services, name, summary.workspace);
  return [...copies, { kind: "task", name, outcome: "removed", reason: isNamed ? "as asked" : "it is old" }];
}

const tidyCopies = async (idle: IdleTree, home: string, dryRun: boolean) => ({
  copies: await clearCopies(idle, home, dryRun),
  summary: summarise(idle.state, idle.state.rootId, { held: false }),
  isUpdating: [...idle.state.tasks.values()].some(({ update }) => update),
});

/** Removes one tree by the rules of `gc`, and tidies nothing else. Its caller learns all that `force` would cost. */
export async function removeTask(services: SharedServices, id: string, input: RemoveOptions = {}): Promise<Removal> {
  const { force, dryRun } = parsed(RemoveInput, input);
  const tree = await services.journal.find(id);
  if (!tree) throw new UsageError(`There is no root task with the id ${id}.`);
  if (tree.held) throw new UsageError(`Task ${id} is running. Stop it or let it finish first.`);
  const { copies, summary, isUpdating } = await tidyCopies(await readTree(services, id), services.home, true);
  if (isUpdating) throw new UsageError(`A change to the files of ${id} was cut off. Restore or resume it first.`);

  const inCopies = copies.filter(({ outcome }) => outcome === "kept").map(({ name }) => basename(name));
  const unmerged = [...new Set([...unmergedIn(summary), ...inCopies])];
  const ignored = listKept(services.home, id);
  const removed = !dryRun && (force === true || unmerged.length + ignored.length === 0);
  if (removed) await removeTree(services, id, summary.workspace);
  return { removed, unmerged, ignored };
}

const unmergedIn = ({ id, unmerged, children }: Summary): string[] => [
  ...(unmerged ? [id] : []),
  ...children.flatMap(unmergedIn),
];

/** What belongs to no task: the rest of a removal that was cut off, and folders that have lost their journal. */
async function clearStrays(services: SharedServices, { dryRun }: GcOptions): Promise<GcItem[]> {
  const { home, clock } = services;
  const noted = await halfRemoved(services);
  const folders = (await namesIn(dirname(treeFolder(home, "any")))).filter((id) => RootId.safeParse(id).success);

  async function clear(id: string, name: string): Promise<GcItem[]> {
    const isStray = !(await services.journal.find(id));
    if (!noted.includes(id)) {
      if (!isStray || clock.now() - (await stat(name)).mtimeMs < STRAY_MS) return [];
      const reason = "it belongs to no task, but its copies may hold work";
      if ([...(await listCopies(home, id)), ...listKept(home, id)].length > 0)
        return [{ kind: "folder", name, outcome: "kept", reason }];
    }
    if (!dryRun) await clearRemains(services, id);
    return isStray ? [{ kind: "folder", name, outcome: "removed", reason: "it belongs to no task" }] : [];
  }

  const items: GcItem[] = [];
  for (const id of new Set([...noted, ...folders])) {
    const name = treeFolder(home, id);
    items.push(...(await attempt("folder", name, () => clear(id, name))));
  }
  return items;
}
