import { isAscii } from "node:buffer";
import { clip, MAX_RESULT_CHARS } from "@troupe/protocol";
import { hashOf, UTF_8 } from "@troupe/workspace";
import * as z from "zod";
import { documentText } from "../documents/extract.ts";
import { imageOf } from "../documents/image.ts";
import { blockAround } from "../files/block.ts";
import { readBytes } from "../files/read.ts";
import { TextFile } from "../files/text-file.ts";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";

const DEFAULT_LINES = 2000;
const MAX_LINE_CHARS = 2000;
/** Leaves room for the header and the closing note. */
const MAX_BODY_CHARS = MAX_RESULT_CHARS - 5000;

const Parameters = z.object({
  path: z.string(),
  offset: z.int().nonnegative().optional().describe("The first line, from 1"),
  limit: z.int().positive().optional().describe(`How many lines; default ${DEFAULT_LINES}`),
  mode: z.enum(["slice", "indentation"]).optional().describe("indentation gives the block around anchor_line"),
  indentation: z
    .object({
      anchor_line: z.int(),
      max_levels: z.int().describe("Enclosing blocks; default all"),
      include_siblings: z.boolean(),
      include_header: z.boolean(),
      max_lines: z.int(),
    })
    .partial()
    .optional(),
});
type Parameters = z.infer<typeof Parameters>;

export const readFile = tool({
  name: "read_file",
  description:
    'Read a text file, image, PDF, DOCX, XLSX or notebook. Each line comes as "N | text"; the prefix is not part of the file.',
  parameters: Parameters,
  kind: "read",
  group: "read",
  needs: ({ path }) => ({ reads: [path] }),

  async run(args, context) {
    const place = context.place(args.path);
    const bytes = await readBytes(place);
    const seen = place.zone === "workspace" ? { [place.path]: hashOf(bytes) } : undefined;
    const extracted = await documentText(place.path, bytes, context.signal);
    const file = extracted === undefined ? TextFile.from(bytes, place.encoding) : undefined;
    const text = extracted ?? file?.text;
    if (text !== undefined) {
      const note = file ? encodingNote(file) : " (its text, not the file as it is stored)";
      return ok(`File: ${place.path}${note}\n${text ? excerpt(text, args) : "(empty)"}`, { seen });
    }
    const image = imageOf(bytes, place.path);
    if (!image) throw new ToolError(`${place.path} is a binary file of ${bytes.length} bytes, not text.`);
    return ok(`File: ${place.path} (an image)`, { images: [image], seen });
  },
});

function encodingNote({ encoding, bytes }: TextFile): string {
  if (encoding === UTF_8 || isAscii(bytes)) return "";
  if (encoding) return ` (in ${encoding.name}, not UTF-8; edits keep that encoding)`;
  return (
    " (not UTF-8, and its encoding is unknown: what is not ASCII may show wrongly, and edits can add only ASCII." +
    ' The user can name it in the "encoding" setting.)'
  );
}

function excerpt(text: string, { mode, offset, limit = DEFAULT_LINES, indentation = {} }: Parameters): string {
  const lines = text.replace(/\n$/, "").split("\n");
  const byBlock = mode === "indentation" || (!mode && Boolean(indentation.anchor_line));
  const line = Math.max(1, (byBlock && indentation.anchor_line) || offset || 1);
  if (line > lines.length) throw new ToolError(`Line ${line} is past the file's last line, ${lines.length}.`);
  if (!byBlock) return slice(lines, line, limit);

  const [first, last] = blockAround(lines, line - 1, indentation);
  const count = Math.min(last - first + 1, Math.max(0, indentation.max_lines ?? 0) || limit);
  // Of a block that is too long, the part around the anchor is shown.
  let start = Math.max(first, Math.min(line - 1 - Math.floor(count / 2), last + 1 - count));
  while (lines.slice(start, line - 1).join("\n").length > MAX_BODY_CHARS / 2) start = Math.ceil((start + line - 1) / 2);
  return slice(lines, start + 1, Math.min(count, last + 1 - start));
}

function slice(lines: readonly string[], first: number, limit: number): string {
  const shown: string[] = [];
  let room = MAX_BODY_CHARS;
  for (const line of lines.slice(first - 1, first - 1 + limit)) {
    const numbered = `${first + shown.length} | ${clip(line, MAX_LINE_CHARS, `… [cut: ${line.length} characters in all]`)}`;
    room -= numbered.length + 1;
    if (room < 0) break;
    shown.push(numbered);
  }
  const last = first + shown.length - 1;
  if (last < lines.length)
    shown.push(`[Lines ${first} to ${last} of ${lines.length}. Read on with offset ${last + 1}.]`);
  return shown.join("\n");
}
