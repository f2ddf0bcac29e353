import { UsageError } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type FormatFlags, redisOption } from "../options.ts";
import { rootId } from "../parsers.ts";
import { addBranchOptions } from "../run/branch-options.ts";
import { detachOption, runDetached } from "../run/detach.ts";
import { addMessageOptions, type MessageFlags, readMessage } from "../run/message.ts";
import { addRunOptions } from "../run/options.ts";
import { reportRun } from "../run/report.ts";
import { addResultOptions, type ResultFlags, readSchema } from "../run/result.ts";
import { uiOption, withWebApp } from "../web.ts";

export type RunFlags = RunOptions &
  FormatFlags &
  MessageFlags &
  ResultFlags & { id?: string; print?: boolean; ui?: boolean; detach?: boolean };

export async function runUnattended(cli: Cli, words: readonly string[], flags: RunFlags): Promise<void> {
  const { outputFormat, outputSchema, verify, promptFile, image, stdin, id, print, ui, detach, ...options } = flags;
  const { text: prompt, images } = await readMessage(cli, words, { promptFile, image, stdin });
  if (prompt === undefined) throw new UsageError('Give a prompt, as in: troupe run "fix the failing test"');
  const schema = await readSchema(outputSchema);
  const task = { ...options, prompt, images, id, schema, verify };
  if (detach) return runDetached(cli, { type: "start", options: task }, outputFormat);
  const runtime = await cli.runtime();
  const start = (signal: AbortSignal, more?: RunOptions) => runtime.start({ ...task, ...more, signal });
  const reporting = { format: outputFormat, options };
  if (!ui) return void (await reportRun(cli, start, reporting));
  await withWebApp(cli, { runtime, env: cli.env, defaults: options }, (show) =>
    reportRun(cli, (signal) => start(signal, { onAsk: options.onAsk ?? "wait" }).then(show), reporting),
  );
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[prompt]", "what to do; - reads it from stdin")
    .allowExcessArguments()
    .option("-p, --print", "run unattended even without the word run")
    .option("--id <id>", "the task's id (default: generated)", rootId)
    .addOption(redisOption("run the tool calls on the workers of this Redis"))
    .addOption(detachOption())
    .addOption(uiOption());
  addBranchOptions(command, "work in a copy of HEAD, and put the result on this branch");
  addRunOptions(addResultOptions(addMessageOptions(command))).action((_, flags: RunFlags) =>
    runUnattended(cli, command.args, flags),
  );
}
