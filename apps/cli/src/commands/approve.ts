import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { type DecisionFlags, decide } from "../decide.ts";
import { rowsOption } from "../options.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<id>", "the task that waits, or one above it")
    .argument("[call]", "the call's id, needed if several wait")
    .addOption(rowsOption())
    .action((id: string, call: string | undefined, { redis }: DecisionFlags) =>
      decide(cli, id, { call, redis }, { type: "approve" }),
    );
}
