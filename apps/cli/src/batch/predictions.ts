import { isUtf8 } from "node:buffer";
import { categoryOf, jobOf } from "@troupe/batch";
import { UsageError } from "@troupe/protocol";
import type { Row, Runtime } from "@troupe/runtime";
import type { Cli } from "../cli.ts";
import { count } from "../view/text.ts";

const PAGE_ROWS = 500;

export interface TryFlags {
  model?: string;
  try?: number;
}

/** Prints what SWE-bench's harness reads: a line for each instance, whose id is that of its row in the table. */
export async function printPredictions(cli: Cli, batchId: string, flags: TryFlags): Promise<void> {
  const runtime = await cli.runtime();
  const rows = await chooseRows(runtime, batchId, flags);
  const model = await modelOf(runtime, [...rows.values()]);
  for (const [instance, row] of rows) {
    // A row that failed its own check may still pass the benchmark's, so its patch counts too.
    const patch = Buffer.from(await runtime.batches.patch(batchId, row.id));
    if (!isUtf8(patch)) cli.warn(`The patch of ${row.id} is not UTF-8, which JSON cannot hold. It may not apply.`);
    const prediction = { instance_id: instance, model_name_or_path: row.model ?? model, model_patch: patch.toString() };
    cli.stdout.line(JSON.stringify(prediction));
  }
  const unfinished = [...rows.values()].filter((row) => ["waiting", "running"].includes(categoryOf(row)));
  if (unfinished.length > 0) cli.warn(`The batch has not finished ${count(unfinished.length, "row")} of these.`);
}

/** One row for each instance. */
async function chooseRows({ batches }: Runtime, batchId: string, flags: TryFlags): Promise<Map<string, Row>> {
  const chosen = new Map<string, Row>();
  for (let offset = 0, total = 1; offset < total; offset += PAGE_ROWS) {
    const { rows, trials, counts } = await batches.status(batchId, { offset, limit: PAGE_ROWS });
    total = counts.total;
    for (const row of rows) {
      const nth = Number((trials && /#(\d+)$/.exec(row.id)?.[1]) || 1);
      if ((flags.model !== undefined && row.model !== flags.model) || nth !== (flags.try ?? nth)) continue;
      const instance = trials ? jobOf(row) : row.id;
      const other = chosen.get(instance);
      if (other) throw new UsageError(`${other.id} and ${row.id} are both ${instance}. Choose with --model and --try.`);
      chosen.set(instance, row);
    }
  }
  if (chosen.size === 0) throw new UsageError(`The batch ${batchId} has no row with that model and try.`);
  return chosen;
}

/** Rows name a model only if the table or a comparison gave them one. The others' is known by their tasks. */
async function modelOf(runtime: Runtime, rows: readonly Row[]): Promise<string> {
  const ran = rows.find(({ model, usage }) => model === undefined && usage.requests > 0);
  // `gc` may have removed the task, and left its patch.
  const task = ran && (await runtime.show(ran.taskId).catch(() => undefined));
  return task?.model ?? "troupe";
}
