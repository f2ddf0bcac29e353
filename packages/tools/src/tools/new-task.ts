import * as z from "zod";
import { assertMode } from "../modes.ts";
import { Checklist, mendTodos } from "../todos.ts";
import { tool } from "../tool.ts";

export const newTask = tool({
  name: "new_task",
  description: "Hand work to a subtask, and get its result. All new_task calls of one reply run at the same time.",
  parameters: z.object({
    mode: z.string().describe("A mode's slug"),
    message: z.string().trim().min(1).describe("All that the subtask will know"),
    todos: Checklist.optional().describe('Its todo list, one "[ ] step" a line'),
    schema: z.looseObject({}).optional().describe("A JSON Schema that its result must fit"),
    task_id: z.string().optional().describe("To continue an earlier subtask of yours, which keeps what it knows"),
    hold: z.boolean().optional().describe("Get its diff, and merge nothing until you accept it"),
  }),
  mend: mendTodos,
  kind: "subtask",
  usesFolder: false,

  plan({ mode, message, todos = [], schema, task_id, hold }, { call }) {
    assertMode(mode, call);
    return {
      step: "delegate",
      delegation: { mode, message, todos, schema, hold, ...(task_id && { taskId: task_id }) },
    };
  },
});
