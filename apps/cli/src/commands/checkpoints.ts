import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { addTaskChoice, printJson, rowsOption, type TaskFlags } from "../options.ts";
import { chooseTask, runtimeFor } from "../tasks.ts";
import { totals } from "../view/changes.ts";
import { age } from "../view/figures.ts";
import { oneLine, withHeader } from "../view/text.ts";

export function define(command: Command, cli: Cli): void {
  addTaskChoice(command)
    .addOption(rowsOption())
    .action(async (id: string | undefined, { outputFormat, redis, ...which }: TaskFlags & { redis?: string }) => {
      const { stdout } = cli;
      const runtime = await runtimeFor(cli, id, redis);
      const checkpoints = await runtime.checkpoints(await chooseTask(runtime, id, which));
      if (outputFormat !== "text") return printJson(stdout, outputFormat, checkpoints);
      const rows = checkpoints.map(({ number, at, taskId, files, label }) => [
        String(number),
        age(Date.now() - at),
        taskId,
        files.length > 0 ? totals(files, stdout.paint) : "",
        oneLine(label),
      ]);
      stdout.lines(withHeader(["N", "WHEN", "TASK", "CHANGED", "BY"], rows, stdout));
    });
}
