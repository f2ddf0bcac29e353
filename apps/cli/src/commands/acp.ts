import type { RunOptions } from "@troupe/runtime";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { oneOf } from "../parsers.ts";
import { addRunOptions } from "../run/options.ts";
import { interruptibly } from "../run/signals.ts";

export function define(command: Command, cli: Cli): void {
  // The editor names the folder, reads the output and asks the person.
  addRunOptions(command, { without: ["--workspace", "--output-format", "--on-ask"] })
    .option(
      "--on-ask <action>",
      "wait for the person, or decline when there is none (default: wait)",
      oneOf(["wait", "decline"]),
    )
    .action((options: RunOptions) =>
      interruptibly(async (interruption) => {
        const { serve } = await import("../acp/agent.ts");
        await serve(cli, options, interruption.signal);
        cli.exitCode = interruption.exitCode ?? 0;
      }),
    );
}
