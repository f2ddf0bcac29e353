import type { Call, Todo } from "@troupe/protocol";
import * as z from "zod";
import { parsed } from "./mend/arguments.ts";

const ITEM = /^\s*(?:[-*+]|\d+[.)])?\s*\[\s?([ xX~-]?)\s?\]\s*(\S.*)$/;
const MARKS = { pending: " ", in_progress: "-", completed: "x" };

function statusOf(mark: string): Todo["status"] {
  if (mark.toLowerCase() === "x") return "completed";
  return mark.trim() === "" ? "pending" : "in_progress";
}

function parseTodos(text: string): Todo[] {
  return text.split(/[\r\n]+/).flatMap((line) => {
    const [, mark = "", item] = ITEM.exec(line) ?? [];
    return item ? [{ text: item.trim(), status: statusOf(mark) }] : [];
  });
}

const Item = z.union([
  z.string().transform((line) => (ITEM.test(line) ? line : `[ ] ${line}`)),
  z
    .object({ text: z.string(), content: z.string(), status: z.enum(["pending", "in_progress", "completed"]) })
    .partial()
    .refine(({ text, content }) => Boolean(text ?? content))
    .transform(({ text, content, status = "pending" }) => `[${MARKS[status]}] ${text ?? content}`),
]);

/** Makes a checklist of `todos` that came as a list of items, or as the JSON text of one. */
export function mendTodos(args: Call["args"]): Call["args"] {
  const items = z.array(Item).safeParse(typeof args.todos === "string" ? parsed(args.todos)[0] : args.todos).data;
  return items ? { ...args, todos: items.join("\n") } : args;
}

/** A Markdown checklist. Other lines are passed over, but a text with no item at all would silently empty the list. */
export const Checklist = z
  .string()
  .refine((text) => text.trim() === "" || parseTodos(text).length > 0, 'has no line such as "[ ] step"')
  .transform(parseTodos);
