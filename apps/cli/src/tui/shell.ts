import type { CommandRun } from "@troupe/protocol";
import type { Controller } from "./controller.ts";
import { type Block, fold, hang, shown } from "./screen/look.ts";
import { outputBlock } from "./transcript/output.ts";

const commandBlock =
  ({ command, exit, output }: CommandRun): Block =>
  (look) => {
    const { paint, says, words, width } = look;
    const ending = typeof exit === "number" ? says.exitCode(exit) : words.status.interrupted;
    return [
      ...hang(
        paint("magenta", "! "),
        fold(shown(command), width - 2).map((row) => paint("bold", row)),
      ),
      ...outputBlock(output)(look),
      ...(exit === 0 ? [] : [`  ${paint("red", ending)}`]),
    ];
  };

/** Runs the person's own command, and keeps what came of it for their next message. */
export async function runShell(ui: Controller, command: string): Promise<void> {
  const { session } = ui;
  const workspace = session.root?.workspace ?? ui.project.root;
  const run = await ui.doAside(`! ${command}`, (aside) => session.runtime.shell(command, { workspace, ...aside }));
  session.commands.push(run);
  ui.print(commandBlock(run));
  ui.announceServers();
}
