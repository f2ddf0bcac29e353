import { UsageError } from "@troupe/protocol";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { addMessageOptions, type MessageFlags, readMessage } from "../run/message.ts";
import { post } from "../tasks.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<id>", "a root task or a subtask")
    .argument("[message]", "what to tell it; - reads it from stdin. It never counts as an approval")
    .allowExcessArguments();
  addMessageOptions(command).action(async (id: string, _, flags: MessageFlags) => {
    const { text, images } = await readMessage(cli, command.args.slice(1), flags, "message");
    if (text === undefined) throw new UsageError('Give a message, as in: troupe send ID "keep the old API"');
    const task = await (await cli.runtime()).show(id);
    await post(cli, { type: "message", taskId: task.id, text, images }, `Queued for the next turn of ${task.id}.`);
  });
}
