import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type DecisionFlags, decide } from "../decide.ts";
import { rowsOption } from "../options.ts";
import { nonEmpty } from "../parsers.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<id>", "the task that asks, or one above it")
    .argument("<answer>", "your answer", nonEmpty)
    .option("--call <call>", "the call's id, needed if several questions wait")
    .addOption(rowsOption())
    .action((id: string, text: string, flags: DecisionFlags) => decide(cli, id, flags, { type: "answer", text }));
}
