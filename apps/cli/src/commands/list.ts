import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { type FormatFlags, formatOption, printJson, workspaceOption } from "../options.ts";
import { listTasks } from "../tasks.ts";
import { age, dollars, statusLabel } from "../view/figures.ts";
import { oneLine, withHeader } from "../view/text.ts";

type Flags = FormatFlags & { workspace?: string; all?: boolean; search?: string };

export function define(command: Command, cli: Cli): void {
  command
    .addOption(workspaceOption("only the tasks of this folder"))
    .option("--all", "also the tasks of batches' rows")
    .addOption(
      new Option("--search <words>", "only those with these words in a prompt, message or result").conflicts("all"),
    )
    .addOption(formatOption())
    .action(async ({ workspace, all, search, outputFormat }: Flags) => {
      const { stdout, stderr } = cli;
      const tasks = await listTasks(await cli.runtime(), workspace, { all, search });
      if (outputFormat !== "text") return printJson(stdout, outputFormat, tasks);
      if (tasks.length === 0 && search) return stderr.line("No task has all of those words.");
      if (tasks.length === 0) return stderr.line('No tasks yet. Start one with "troupe run", or try "troupe demo".');
      const rows = tasks.map(({ id, status, updatedAt, usage, title }) => [
        id,
        statusLabel(status, stdout.paint),
        age(Date.now() - updatedAt),
        dollars(usage.costUsd),
        oneLine(title),
      ]);
      stdout.lines(withHeader(["ID", "STATUS", "ACTIVE", "COST", "TASK"], rows, stdout));
    });
}
