import { foldTree, rootIdOf, taskOf } from "@troupe/protocol";
import { type Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { addTaskChoice, type TaskFlags } from "../options.ts";
import { oneOf } from "../parsers.ts";
import { watchRun } from "../run/watch.ts";
import { chooseTask } from "../tasks.ts";

type Flags = TaskFlags & { print?: boolean; onAsk?: "block" | "wait" };

export function define(command: Command, cli: Cli): void {
  const onAsk = new Option(
    "--on-ask <action>",
    "with no terminal UI, when only a person can help: block or wait (default: block)",
  );
  addTaskChoice(command)
    .option("-p, --print", "print it as run does, even at a terminal")
    .addOption(onAsk.argParser(oneOf(["block", "wait"])))
    .action(async (id: string | undefined, { outputFormat: format, print, onAsk, ...choice }: Flags) => {
      const runtime = await cli.runtime();
      const task = await runtime.show(await chooseTask(runtime, id, choice));
      if (!cli.attended || print || format !== "text") return watchRun(cli, rootIdOf(task.id), { format, onAsk });
      const rootId = rootIdOf(task.id);
      const { model } = taskOf(foldTree(rootId, await runtime.history(rootId)), rootId);
      const { openTui } = await import("../tui/index.ts");
      return openTui(cli, { options: { workspace: task.workspace }, resume: task.id, fallbackModel: model });
    });
}
