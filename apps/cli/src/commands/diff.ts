import { isUtf8 } from "node:buffer";
import type { Diff } from "@troupe/runtime";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { addTaskChoice, printJson, rowsOption, type TaskFlags } from "../options.ts";
import { wholeNumber } from "../parsers.ts";
import { chooseTask, runtimeFor } from "../tasks.ts";
import { fileLines, patchLines, totals } from "../view/changes.ts";
import { unmergedBelow } from "../view/next-steps.ts";
import { commandLine, oneLine } from "../view/text.ts";

type Flags = TaskFlags & { at?: number; stat?: boolean; redis?: string };

function asJson({ patch, ...rest }: Diff, stat: boolean | undefined) {
  if (stat) return rest;
  const encoding = isUtf8(patch) ? "utf8" : "base64";
  return { ...rest, encoding, patch: Buffer.from(patch).toString(encoding) };
}

function printDiff({ stdout, stderr }: Cli, { taskId, files, patch }: Diff, stat: boolean | undefined): void {
  if (files.length === 0) stderr.line(`No changes in ${taskId}.`);
  else if (stat) stdout.lines([...fileLines(files, stdout.paint), totals(files, stdout.paint)]);
  else if (stdout.isTerminal) stdout.lines(patchLines(Buffer.from(patch).toString(), stdout.paint));
  else stdout.write(patch);
}

export function define(command: Command, cli: Cli): void {
  addTaskChoice(command)
    .addOption(rowsOption())
    .option("--at <checkpoint>", "only the change that led to this checkpoint", wholeNumber(1))
    .option("--stat", "only the files, with their counts of lines")
    .action(async (id: string | undefined, { outputFormat, at, stat, redis, ...which }: Flags) => {
      const runtime = await runtimeFor(cli, id, redis);
      const taskId = await chooseTask(runtime, id, which);
      const diff = await runtime.diff(taskId, { at });
      if (outputFormat === "text") printDiff(cli, diff, stat);
      else printJson(cli.stdout, outputFormat, asJson(diff, stat));

      if (outputFormat === "text" && diff.ignored.length > 0) {
        cli.stderr.lines(["Delivered, but ignored by git:", ...diff.ignored.map((path) => `  ${oneLine(path)}`)]);
      }
      if (diff.markers.length > 0) cli.warn(`The patch has conflict markers in ${diff.markers.join(", ")}.`);
      if (at !== undefined) return;
      for (const child of unmergedBelow(await runtime.show(taskId))) {
        cli.stderr.line(`The unmerged work of ${child.id} is not in this. See: ${commandLine("diff", child.id)}`);
      }
    });
}
