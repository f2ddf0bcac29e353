import { UsageError } from "@troupe/protocol";
import type { Command } from "commander";
import type { Cli } from "./cli.ts";
import { type RunFlags, runUnattended } from "./commands/run.ts";
import { refuseMistypedCommand } from "./mistyped.ts";
import { readMessage, readsStdin } from "./run/message.ts";

type Flags = RunFlags & { resume?: string | true; continue?: boolean };

/** Turns `run` into `troupe [PROMPT]`: the terminal UI, if a person is there to use it. */
export function defineBarePrompt(run: Command, cli: Cli): Command {
  return run
    .option("--resume [id]", "open an earlier task in the terminal UI, or choose one")
    .option("-c, --continue", "open this folder's newest task in the terminal UI")
    .action(async (_, { resume, continue: last, ...flags }: Flags) => {
      const { outputFormat, outputSchema, verify, promptFile, image, stdin, print, ui, detach, ...options } = flags;
      // A mistyped command must not become a paid task.
      if (!print) refuseMistypedCommand(run.args);
      const isScripted =
        print || detach || outputSchema || verify || outputFormat !== "text" || readsStdin(run.args, flags);
      if (cli.attended && !ui && !isScripted) {
        const { text: prompt, images } = await readMessage(cli, run.args, { promptFile, image });
        const { openTui } = await import("./tui/index.ts");
        return openTui(cli, { options, prompt, images, resume, last });
      }
      if (resume || last) throw new UsageError("That opens the terminal UI. Without it, use: troupe resume ID");
      return runUnattended(cli, run.args, flags);
    });
}
