import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { decide } from "../tasks.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<id>", "the task that waits, or one above it")
    .argument("[call]", "the call's id, needed if several wait")
    .option(
      "--reason <text>",
      "tell the model why, or what to do instead; reviewed work goes back with it, and without is discarded",
    )
    .action((id: string, callId: string | undefined, { reason }: { reason?: string }) =>
      decide(cli, id, callId, { type: "deny", reason }),
    );
}
