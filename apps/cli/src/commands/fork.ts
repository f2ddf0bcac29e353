import { UsageError } from "@troupe/protocol";
import type { ForkOptions } from "@troupe/runtime";
import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { type FormatFlags, redisOption } from "../options.ts";
import { rootId, wholeNumber } from "../parsers.ts";
import { addMessageOptions, type MessageFlags, readMessage } from "../run/message.ts";
import { addRunOptions } from "../run/options.ts";
import { reportRun } from "../run/report.ts";
import { chooseTask } from "../tasks.ts";

type Flags = ForkOptions & FormatFlags & MessageFlags & { last?: boolean };

export function define(command: Command, cli: Cli): void {
  command
    .argument("[id]", "a root task or a subtask")
    .argument("[message]", "what to do from there; at checkpoint 0 it replaces the prompt; - reads it from stdin")
    .allowExcessArguments()
    .option("--last", "the newest task (with -w: the newest in that folder), in place of an id")
    .option("--at <checkpoint>", "the checkpoint to start from", wholeNumber(0))
    .addOption(
      new Option("--seq <event>", "in place of --at: an event of the journal")
        .argParser(wholeNumber(1))
        .conflicts("at"),
    )
    .option("--id <id>", "the new task's id (default: generated)", rootId)
    .option("--force", "also take back files whose lines have been changed since")
    .addOption(redisOption("run the tool calls on the workers of this Redis"));
  addRunOptions(addMessageOptions(command)).action(async () => {
    const { outputFormat, promptFile, image, stdin, last, ...options } = command.opts<Flags>();
    const words = [...command.args];
    const named = last ? undefined : words.shift();
    const { text: message, images } = await readMessage(cli, words, { promptFile, image, stdin }, "message");
    const runtime = await cli.runtime();
    const taskId = await chooseTask(runtime, named, { last, workspace: options.workspace });
    if (options.at === undefined && options.seq === undefined) {
      throw new UsageError(`Say where to fork with --at. "troupe checkpoints ${taskId}" shows the numbers.`);
    }
    await reportRun(cli, (signal) => runtime.fork(taskId, { ...options, message, images, signal }), {
      format: outputFormat,
      options,
    });
  });
}
