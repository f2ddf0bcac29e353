// A row that has had its answer goes on in its batch, whichever command brought the answer.
import { commandsToAnswer, type Image, messageOf, rootIdOf, UsageError } from "@troupe/protocol";
import type { RowRef } from "@troupe/runtime";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { printJson } from "../options.ts";
import { exitCodeOf } from "../run/report.ts";
import { interruptibly } from "../run/signals.ts";
import { commandLine } from "../view/text.ts";
import { followBatch } from "./follow.ts";
import type { SiteFlags } from "./options.ts";

/** If nobody runs the row's batch, this process does, and shows it only as text. False if someone else runs it. */
export async function continueRow(cli: Cli, row: RowRef, flags: SiteFlags): Promise<boolean> {
  const { batches } = await cli.runtime();
  const run = await batches.continueRow(row).catch((error) => {
    throw new Error(`The decision is stored, but the row could not go on. ${messageOf(error)}`, { cause: error });
  });
  if (!run) cli.stderr.line(`The row goes on in the batch ${row.batchId}, which is running.`);
  else if (flags.outputFormat === "text") await followBatch(cli, async () => run, flags);
  else {
    await interruptibly(({ signal }) => {
      signal.addEventListener("abort", () => run.interrupt());
      run.events$.subscribe((event) => event.type === "warning" && cli.warn(event.message));
      return run.result;
    });
  }
  return run !== undefined;
}

/**
 * For `resume`, whose summary and exit code stay those of the task. False if the message answers no row's question.
 * `otherFlags` are those that it was given for a run of its own.
 */
export async function answerRow(
  cli: Cli,
  message: { taskId: string; text: string; images?: Image[] },
  flags: SiteFlags,
  otherFlags: string[],
): Promise<boolean> {
  const { taskId } = message;
  const runtime = await cli.runtime();
  const row = await runtime.batches.findRow(taskId);
  const commands = row ? commandsToAnswer((await runtime.show(taskId)).waiting, message) : [];
  if (!row || commands.length === 0) return false;
  if (otherFlags.length > 0) {
    throw new UsageError(
      `${taskId} goes on with the options of its batch, so leave out ${otherFlags.join(", ")}. ` +
        `To change those, pass them to: ${commandLine("batch", "retry", row.batchId)}`,
    );
  }
  for (const command of commands) await runtime.send(command);
  const ranHere = await continueRow(cli, row, flags);
  const summary = await runtime.show(rootIdOf(taskId));
  const { outputFormat: format } = flags;
  if (format !== "text") printJson(cli.stdout, format, format === "json" ? summary : { type: "result", ...summary });
  cli.exitCode = ranHere ? exitCodeOf(summary) : EXIT_CODES.completed;
  return true;
}
