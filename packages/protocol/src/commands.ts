import * as z from "zod";
import { Decision } from "./calls.ts";
import { Image } from "./conversation.ts";
import { CommandRun } from "./delivery.ts";
import type { Wait } from "./summary.ts";

/** What a person can tell a task, from any process. */
export const Command = z.discriminatedUnion("type", [
  /** Settles the approval or question of one call, or a review. */
  z.object({ type: z.literal("decide"), taskId: z.string(), callId: z.string(), decision: Decision }),
  /** Joins the task's next turn. It never counts as an approval. */
  z.object({
    type: z.literal("message"),
    taskId: z.string(),
    text: z.string().min(1),
    images: z.array(Image).optional(),
    commands: z.array(CommandRun).optional(),
  }),
  /** Ends a child and its subtree, and tells its parent. For a root task: interrupts the tree, which can be resumed. */
  z.object({ type: z.literal("cancel"), taskId: z.string() }),
]);
export type Command = z.infer<typeof Command>;

type Message = Omit<Extract<Command, { type: "message" }>, "type">;

/** An answer is only text, so whatever else its message holds goes in a message of its own. */
export function attachmentsOf({ taskId, images, commands }: Omit<Message, "text">): Message | undefined {
  if (!images?.length && !commands?.length) return undefined;
  return { taskId, text: images?.length ? "See the images." : "See what I ran.", images, commands };
}

/** The commands by which a message answers its task's own question. None if the task has asked none. */
export function commandsToAnswer(waiting: readonly Wait[], message: Message): Command[] {
  const { taskId, text } = message;
  const question = waiting.find((wait) => wait.taskId === taskId && wait.reason === "question");
  if (!question) return [];
  const answer: Command = { type: "decide", taskId, callId: question.callId, decision: { type: "answer", text } };
  const attachments = attachmentsOf(message);
  // The answer goes last, as it starts the next turn.
  return attachments ? [{ type: "message", ...attachments }, answer] : [answer];
}
