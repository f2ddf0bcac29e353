import * as z from "zod";
import { ok } from "../outcome.ts";
import { Checklist, mendTodos } from "../todos.ts";
import { tool } from "../tool.ts";

export const updateTodoList = tool({
  name: "update_todo_list",
  description: "Replace your todo list. Send it along with other calls.",
  parameters: z.object({ todos: Checklist.describe("One item a line: [ ] pending, [-] in progress, [x] done") }),
  mend: mendTodos,
  kind: "change",
  usesFolder: false,
  repeatable: true,

  run({ todos }) {
    const done = todos.filter(({ status }) => status === "completed").length;
    return ok(`Todo list updated: ${done} of ${todos.length} done.`, { todos });
  },
});
