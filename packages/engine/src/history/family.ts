import { rootIdOf, summarise, UsageError } from "@troupe/protocol";
import type { SharedServices } from "../run/context.ts";
import { readTree } from "./idle-tree.ts";

/** The other trees that forks connect with this one. Throws if any of them all is running, since they share a folder. */
export async function findRelatedTrees(services: SharedServices, rootId: string): Promise<string[]> {
  const trees = await services.journal.list();
  const links: [string, string][] = [];
  for (const { rootId: id, summary } of trees) {
    const { forkOf } = summary ?? summarise((await readTree(services, id)).state, id, { held: false });
    if (forkOf) links.push([id, rootIdOf(forkOf)]);
  }
  const family = new Set([rootId]);
  for (const member of family) {
    for (const id of links.filter((link) => link.includes(member)).flat()) family.add(id);
  }

  const members = trees.filter((tree) => family.has(tree.rootId));
  const running = members.find(({ held }) => held);
  if (running) throw new UsageError(`Task ${running.rootId} is running. Stop it or let it finish first.`);
  return members.map((tree) => tree.rootId).filter((id) => id !== rootId);
}
