import * as z from "zod";
import { tool } from "../tool.ts";

export const reviewTask = tool({
  name: "review_task",
  description: "Show any task's diff, or accept (merge) or discard a held subtask's work.",
  parameters: z.object({
    task_id: z.string().optional().describe("Leave out for the diff of the whole run"),
    decision: z.enum(["diff", "accept", "discard"]),
    path: z.string().optional().describe("Limits the diff"),
  }),
  kind: "subtask",
  usesFolder: false,

  plan: ({ task_id: taskId, decision, path }) => ({ step: "review", taskId, decision, path }),
});
