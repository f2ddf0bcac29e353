import { hasMoved, type SharedServices } from "@troupe/engine";
import { UsageError } from "@troupe/protocol";
import { openStore } from "@troupe/workspace";
import { ownerOf } from "../backend.ts";
import type { Ledger } from "../ledger.ts";
import { type Origin, originOf } from "./origin.ts";

/**
 * Takes a batch along to the new path of a workspace that has moved. Any other folder is refused: every row would
 * start over, in place of work that may not be merged yet. Each step may be repeated after a crash.
 */
export async function followWorkspace({ home, env }: SharedServices, ledger: Ledger, { workspace: to }: Origin) {
  const { workspace: from } = await originOf(ledger);
  if (from === undefined || to === undefined || from === to) return;
  if (!(await hasMoved(from))) {
    throw new UsageError(`The batch ${ledger.id} works in ${from}. Run it there, or use another id here.`);
  }
  await openStore({ home, workspace: to, env }).adopt({ from, to, owner: ownerOf(ledger.id), copies: [] });
  const moved = (workspace: string) => (workspace === from ? to : workspace);
  for await (const { id, workspace } of ledger) {
    if (workspace !== from) continue;
    await ledger.update(id, (row) => row && { ...row, workspace: to });
  }
  const { bases, landing } = await ledger.record();
  await ledger.note({
    bases: Object.fromEntries(Object.entries(bases).map(([workspace, base]) => [moved(workspace), base])),
    landing: landing && { ...landing, workspace: moved(landing.workspace) },
  });
}
