import { foldTree, type Journal, summarise } from "@troupe/protocol";
import type { Ledger } from "./ledger.ts";

/**
 * The first release counted a blocked row as failed, and did not store what it waits for. This takes that from its task's
 * journal, and the write moves the row to the right total.
 */
export async function upgradeRows(ledger: Ledger, journal: Journal): Promise<void> {
  const record = await ledger.find();
  if (!record || record.format !== undefined) return;
  for await (const row of ledger) {
    if (row.status !== "blocked" || row.waiting.length > 0 || !(await journal.find(row.taskId))) continue;
    const { waiting } = summarise(foldTree(row.taskId, await journal.read(row.taskId)), row.taskId, { held: false });
    if (waiting.length > 0) await ledger.swap(row, { ...row, waiting });
  }
}
