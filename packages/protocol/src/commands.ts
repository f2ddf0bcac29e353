import * as z from "zod";
import { Decision } from "./calls.ts";
import { Image } from "./conversation.ts";
import { CommandRun } from "./delivery.ts";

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
