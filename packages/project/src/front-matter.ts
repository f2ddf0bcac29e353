import { messageOf } from "@troupe/protocol";
import type * as z from "zod";
import { parseAs } from "./document.ts";

const FRONT_MATTER = /^(\s*)---[ \t]*(\n(?:.*\n)*?)---[ \t]*(?:\n|$)/;

/** A Markdown file's front matter, checked, and its body; or what is wrong, as `file:line: problem`. */
export function parseMarkdown<Fields>(
  file: string,
  text: string,
  schema: z.ZodType<Fields>,
): { fields: Fields; body: string } | { problem: string } {
  const [whole = "", before = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  try {
    // Both pieces keep their line breaks, so that lines count as they do in the file.
    const { data } = parseAs(schema, file, before + yaml);
    return { fields: data, body: text.slice(whole.length).trim() };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
