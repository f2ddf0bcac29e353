import { type Decision, type Summary, UsageError } from "@troupe/protocol";
import { continueRow } from "./batch/answer.ts";
import type { Cli } from "./cli.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { post, runtimeFor } from "./tasks.ts";
import { commandLine, oneLine } from "./view/text.ts";

export interface DecisionFlags {
  /** The call's id. */
  call?: string;
  redis?: string;
}

/** Settles the one call that waits, in the task or below it. With several, it never guesses. */
export async function decide(
  cli: Cli,
  id: string,
  { call: callId, redis }: DecisionFlags,
  decision: Decision,
): Promise<void> {
  const isAnswer = decision.type === "answer";
  const runtime = await runtimeFor(cli, id, redis);
  const { waiting } = await runtime.show(id);
  const matches = waiting.filter(
    (wait) => (wait.reason === "question") === isAnswer && wait.callId === (callId ?? wait.callId),
  );
  const own = matches.filter((wait) => wait.taskId === id && (callId !== undefined || wait.reason === "review"));
  const [wait, ...others] = own.length > 0 ? own : matches;
  if (!wait) {
    const what = callId === undefined ? "Nothing" : `No call "${callId}"`;
    const awaited = isAnswer ? "an answer" : "approval";
    throw new UsageError(`${what} in ${id} waits for ${awaited}. If one did, this came too late.`);
  }
  if (others.length > 0) {
    const choices = matches.map((match) => `${match.taskId} ${match.callId} (${match.tool})`);
    throw new UsageError(oneLine(`Several calls wait, so name the task and the call: ${choices.join(", ")}.`));
  }
  const command = { type: "decide", taskId: wait.taskId, callId: wait.callId, decision } as const;
  const row = await runtime.batches.findRow(id);
  if (!row) return post(cli, command, confirmationOf(wait, decision));
  await runtime.send(command);
  cli.stdout.line(confirmationOf(wait, decision));
  await continueRow(cli, row, { outputFormat: "text", redis });
  // The exit code stays that of the decision, but for a signal.
  if (cli.exitCode === EXIT_CODES.failed) cli.exitCode = EXIT_CODES.completed;
}

function confirmationOf({ reason, tool, taskId }: Summary["waiting"][number], decision: Decision): string {
  const done = { approve: "Approved", deny: "Refused", answer: "Answered" }[decision.type];
  if (reason !== "review") return `${done} ${oneLine(tool)} in ${taskId}.`;
  if (decision.type !== "deny") return `Accepted the work of ${taskId}.`;
  if (decision.reason?.trim()) return `Sent the work of ${taskId} back.`;
  return `Discarded the work of ${taskId}. It is kept, and this shows it: ${commandLine("diff", taskId)}`;
}
