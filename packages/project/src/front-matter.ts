import { firstChars, messageOf } from "@troupe/protocol";
import * as z from "zod";
import { type Document, parseAs, parseDocument } from "./document.ts";

const FRONT_MATTER = /^(\s*)---[ \t]*(\n(?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** A key with a value on its line, and the indented lines that go on with it. */
const FIELD = /^([\w-]+):[ \t]+(\S.*(?:\n+[ \t]+\S.*)*)/gm;
/** Prose at the margin, which is what a description with line breaks in it leaves. */
const STRAY_LINE = /^(?![\w-]+:(\s|$)|[\s#-]).+/gm;

/** A list, or one text with commas between its items. A comma in brackets, as in `*.{js,ts}`, parts nothing. */
export const List = z
  .union([z.array(z.string()), z.string().transform((text) => text.match(/(?:[({][^)}]*[)}]|[^,])+/g) ?? [])])
  .transform((items) => items.map((item) => item.trim()).filter(Boolean));

/** Stands in for a description that a file lacks. */
export const firstLineOf = (body: string): string => firstChars(/[^\s#].*/.exec(body)?.[0] ?? "", 200);

/** A Markdown file's front matter, checked, and its body; or what is wrong, as `file:line: problem`. */
export function parseMarkdown<Fields>(
  file: string,
  text: string,
  schema: z.ZodType<Fields>,
): { fields: Fields; body: string; document: Document } | { problem: string } {
  const [whole = "", before = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  try {
    // Both pieces keep their line breaks, so that lines count as they do in the file.
    const { data, document } = parseAs(schema, file, before + asYaml(yaml));
    return { fields: data, body: text.slice(whole.length).trim(), document };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

/** People write `description: Use when: stuck` and `globs: *.ts`, and mean the text that follows the key. */
function asYaml(saved: string): string {
  // A key may be followed by a no-break space, or by none.
  const written = saved.replace(/^([\w-]+):(?:\u00A0+|(?=[^\s/]))/gm, "$1: ");
  const isValid = isYaml(written);
  return (isValid ? written : written.replace(STRAY_LINE, "")).replace(FIELD, (field, key: string, value: string) => {
    // YAML would take `#12` for a comment, and `[file]` for a list.
    const isProse = /^(description|argument-hint)$/.test(key) && /^[[{]|^[^"'|>].*\s#\S/.test(value);
    if (!isProse && (isValid || isYaml(field))) return field;
    const text = value.trim().replace(/\s*\n\s*/g, " ");
    return `${key}: ${JSON.stringify(text.replace(/^(["'])(.*)\1$/, "$2"))}${field.replace(/[^\n]/g, "")}`;
  });
}

function isYaml(text: string): boolean {
  try {
    return Boolean(parseDocument("", text));
  } catch {
    return false;
  }
}
