import { clip } from "@troupe/protocol";
import * as z from "zod";
import { jsonSchemaOf } from "../arguments.ts";
import { findMatches } from "../diffs/matches.ts";
import type { Place } from "../files/places.ts";
import { readText } from "../files/read.ts";
import { rewrite } from "../files/rewrite.ts";
import { assertNoSlip } from "../files/slips.ts";
import { withLineFeeds } from "../files/text-file.ts";
import { ToolError } from "../outcome.ts";
import { type FileChange, tool } from "../tool.ts";

const MAX_LINES_NAMED = 10;
const MAX_QUOTED_CHARS = 4000;

const Offered = z.object({
  file_path: z.string(),
  old_string: z.string().describe("The exact text, whitespace included, with enough around it to be unique"),
  new_string: z.string(),
  replace_all: z.boolean().optional().describe("Replace every occurrence"),
});

export const edit = tool({
  name: "edit",
  aliases: ["search_replace", "search_and_replace", "edit_file"],
  description: "Replace text in a file. For several changes, send several calls in one reply.",
  parameters: Offered.extend({
    expected_replacements: z.int().positive().optional(),
    verbatim: z.boolean().optional(),
  }),
  jsonSchema: jsonSchemaOf(Offered),
  kind: "change",
  group: "edit",
  offered: ({ editTool }) => editTool === "edit",
  needs: ({ file_path }) => ({ writes: [file_path] }),

  async changes({ file_path, old_string, new_string, replace_all, expected_replacements = 1, verbatim }, context) {
    const place = context.place(file_path);
    if (old_string === "") return [await create(place, new_string, verbatim)];
    const [old, text] = [withLineFeeds(old_string), withLineFeeds(new_string)];
    if (old === text) throw new ToolError("old_string and new_string are the same, so there is nothing to change.");

    const file = await readText(place);
    const single = !replace_all && expected_replacements === 1;
    const found = findMatches(file, { old, text, single });
    if (!found) throw new ToolError(`old_string is not in ${place.path}. ${hint(file.text, old)}`);
    if (!replace_all && found.starts.length !== expected_replacements) {
      const lines = found.starts.slice(0, MAX_LINES_NAMED).map(found.lineOf);
      throw new ToolError(
        `Expected ${expected_replacements} of old_string in ${place.path} but found ${found.starts.length}, ` +
          `at lines ${lines.join(", ")}. Include more of the text around it, or set replace_all.`,
      );
    }
    if (!verbatim) assertNoSlip(old, text, "edit");
    return [{ place, before: file.bytes, after: found.replaceAll() }];
  },
});

async function create(place: Place, content: string, verbatim?: boolean): Promise<FileChange> {
  const file = place.type === "missing" ? undefined : await readText(place);
  const before = file?.bytes ?? null;
  if (!file?.text) return { place, before, after: rewrite(place, before, content, verbatim) };
  throw new ToolError(`An empty old_string creates a file, but ${place.path} exists. Give the text to replace.`);
}

/** Quotes the lines that were probably meant, which saves the model a read. */
function hint(text: string, old: string): string {
  const bare = (line: string) => line.normalize().replace(/\s+/g, "");
  const lines = text.split("\n");
  const bareLines = lines.map(bare);
  const wanted = old.trim().split("\n").map(bare);
  const quote = (first: number) => clip(lines.slice(first, first + wanted.length).join("\n"), MAX_QUOTED_CHARS);

  const at = bareLines.join("\n").indexOf(wanted.join("\n"));
  if (at >= 0 && wanted[0]) {
    const first = bareLines.join("\n").slice(0, at).split("\n").length - 1;
    return `Only whitespace (tabs or spaces) or Unicode form differs. From line ${first + 1} the file has:\n${quote(first)}`;
  }
  if (/^\s*\d+ \| /.test(old)) return 'Leave out the "N | " that read_file puts before each line.';
  const first = bareLines.indexOf(wanted[0] ?? "");
  if (first < 0 || first !== bareLines.lastIndexOf(wanted[0] ?? "")) return "Read the file, and copy the text exactly.";
  return `Its first line is at line ${first + 1}, where the file has:\n${quote(first)}`;
}
