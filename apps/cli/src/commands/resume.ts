import type { RunOptions } from "@troupe/runtime";
import type { Command } from "commander";
import { answerRow } from "../batch/answer.ts";
import type { Cli } from "../cli.ts";
import { type FormatFlags, redisOption } from "../options.ts";
import { addBranchOptions } from "../run/branch-options.ts";
import { detachOption, runDetached } from "../run/detach.ts";
import { addMessageOptions, type MessageFlags, readMessage } from "../run/message.ts";
import { addRunOptions } from "../run/options.ts";
import { reportRun } from "../run/report.ts";
import { addResultOptions, type ResultFlags, readSchema } from "../run/result.ts";
import { chooseTask } from "../tasks.ts";

type Flags = RunOptions & FormatFlags & MessageFlags & ResultFlags & { id?: string; last?: boolean; detach?: boolean };

/** A row has its batch's options, and these ask for nothing that it would be unsafe to leave out. */
const FLAGS_FOR_A_ROW = ["id", "yes", "outputFormat", "promptFile", "image", "stdin"];

const otherFlagsOf = (command: Command): string[] =>
  command.options.flatMap((option) => {
    const key = option.attributeName();
    return command.getOptionValueSource(key) === "cli" && !FLAGS_FOR_A_ROW.includes(key) ? (option.long ?? []) : [];
  });

export function define(command: Command, cli: Cli): void {
  command
    .argument("[id]", "any task of the tree")
    .argument("[message]", "answers the open question, or joins the next turn; - reads it from stdin")
    .allowExcessArguments()
    .option("--last", "the newest task (with -w: the newest in that folder), in place of an id")
    .option("--id <id>", "the id, as run takes it")
    .addOption(detachOption())
    .addOption(redisOption("run the tool calls on the workers of this Redis"));
  addBranchOptions(command, "for a task that was started with --branch: another branch");
  addRunOptions(addResultOptions(addMessageOptions(command))).action(async () => {
    const { outputFormat, outputSchema, verify, promptFile, image, stdin, id, last, detach, ...options } =
      command.opts<Flags>();
    const words = [...command.args];
    const named = id ?? (last ? undefined : words.shift());
    const { text: message, images } = await readMessage(cli, words, { promptFile, image, stdin }, "message");
    const schema = await readSchema(outputSchema);
    const runtime = await cli.runtime();
    const taskId = await chooseTask(runtime, named, { last, workspace: options.workspace });
    const answer = message === undefined ? undefined : { taskId, text: message, images };
    if (answer && (await answerRow(cli, answer, { outputFormat }, otherFlagsOf(command)))) return;
    const more = { ...options, message, images, schema, verify };
    if (detach) return runDetached(cli, { type: "resume", taskId, options: more }, outputFormat);
    await reportRun(cli, (signal) => runtime.resume(taskId, { ...more, signal }), {
      format: outputFormat,
      options,
      history: () => runtime.history(taskId),
    });
  });
}
