import { normalize } from "node:path";
import type { Restored, RestoreOptions } from "@troupe/runtime";
import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { addTaskChoice, printJson, type TaskFlags } from "../options.ts";
import { repeated, wholeNumber } from "../parsers.ts";
import { interruptibly } from "../run/signals.ts";
import { chooseTask } from "../tasks.ts";
import { fileLines } from "../view/changes.ts";
import { type Step, stepLines } from "../view/next-steps.ts";
import { commandLine, count, oneLine } from "../view/text.ts";

export const restoreCommand = (taskId: string, { to, seq, conversation, force, paths = [] }: RestoreOptions): string =>
  commandLine(
    "restore",
    taskId,
    ...(seq === undefined ? ["--to", String(to ?? 0)] : ["--seq", String(seq)]),
    ...(conversation ? ["--conversation"] : []),
    ...(force ? ["--force"] : []),
    ...paths.flatMap((path) => ["--file", path]),
  );

/** Undoes a restore for one file. */
export const getBackCommand = ({ taskId, to, seq }: NonNullable<Restored["undo"]>): string =>
  restoreCommand(taskId, { to, seq, paths: ["FILE"] });

type Flags = TaskFlags & Omit<RestoreOptions, "paths"> & { file?: string[] };

function report(
  { stdout, stderr }: Cli,
  { taskId, files, conflicts, left, duringCommands, undo }: Restored,
  options: RestoreOptions,
): void {
  const restored = [...(files.length > 0 ? [count(files.length, "file")] : [])];
  if (options.conversation) restored.push("the conversation");
  stdout.lines(fileLines(files, stdout.paint));
  if (restored.length > 0) stdout.line(`Restored ${restored.join(" and ")}.`);
  else if (conflicts.length === 0) stdout.line("There was nothing to restore.");

  if (left) {
    const why = "Left as they are, because they are not known to be this task's work:";
    stderr.lines([stderr.paint("yellow", why), ...left.map((path) => `  ${oneLine(path)}`)]);
  }
  const steps: Step[] = [];
  if (conflicts.length > 0) {
    const why = "Left as they are, because the same lines have been changed since:";
    stderr.lines([stderr.paint("yellow", why), ...conflicts.map((path) => `  ${oneLine(path)}`)]);
    steps.push(["Overwrite those too:", restoreCommand(taskId, { ...options, force: true })]);
  }
  if (undo && duringCommands) {
    const why = "These changed while a command ran, so any edit that you made to them meanwhile was reverted too:";
    stderr.lines([why, ...duringCommands.map((path) => `  ${oneLine(path)}`)]);
    steps.push(["Get one back:", getBackCommand(undo)]);
  }
  if (undo) steps.push(["Undo this:", restoreCommand(undo.taskId, undo)]);
  if (options.conversation) steps.push(["Go on from there:", `${commandLine("resume", taskId)} "MESSAGE"`]);
  stderr.lines(stepLines(steps, stderr.paint));
}

export function define(command: Command, cli: Cli): void {
  addTaskChoice(command)
    .option("--to <checkpoint>", "the checkpoint to go to (default: 0, before the task)", wholeNumber(0))
    .addOption(
      new Option("--seq <event>", "in place of --to: an event of the journal")
        .argParser(wholeNumber(1))
        .conflicts("to"),
    )
    .option("--file <path>", "only this file, as diff names it from the workspace; can be repeated", repeated)
    .option("--conversation", "take the conversation back too")
    .option("--force", "where the same lines have been changed since, take the task's version of the file")
    .action(async (id: string | undefined, { outputFormat, last, workspace, file, ...rest }: Flags) => {
      const options = { ...rest, ...(file && { paths: file.map((path) => normalize(path)) }) };
      const runtime = await cli.runtime();
      const taskId = await chooseTask(runtime, id, { last, workspace });
      // It is brief, and better finished than left for the next command to mend.
      const restored = await interruptibly(() => runtime.restore(taskId, options));
      if (restored.conflicts.length > 0) cli.exitCode = EXIT_CODES.failed;
      if (outputFormat === "text") report(cli, restored, options);
      else printJson(cli.stdout, outputFormat, restored);
    });
}
