import type { ShipTarget } from "@troupe/protocol";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { addTaskChoice, printJson, type TaskFlags } from "../options.ts";
import { addBranchOptions } from "../run/branch-options.ts";
import { interruptibly } from "../run/signals.ts";
import { chooseTask } from "../tasks.ts";
import { shippedLines } from "../view/shipped.ts";

export function define(command: Command, cli: Cli): void {
  addBranchOptions(addTaskChoice(command), "the branch for the changes; a new one starts at HEAD", { required: true });
  command.action(
    async (id: string | undefined, { outputFormat, last, workspace, ...target }: TaskFlags & ShipTarget) => {
      const runtime = await cli.runtime();
      const taskId = await chooseTask(runtime, id, { last, workspace });
      const shipped = await interruptibly(({ signal }) => runtime.ship(taskId, { ...target, signal }));
      const { ignored, commit } = shipped;
      if (ignored.length > 0) cli.warn(`Left off the branch, because git ignores them: ${ignored.join(", ")}`);
      if (commit === null) cli.exitCode = EXIT_CODES.failed;
      if (outputFormat === "text") cli.stdout.lines(shippedLines(shipped, cli.stdout.paint));
      else printJson(cli.stdout, outputFormat, shipped);
    },
  );
}
