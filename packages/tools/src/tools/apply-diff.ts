import * as z from "zod";
import { applyHunks } from "../diffs/apply.ts";
import { parseDiff } from "../diffs/search-replace.ts";
import { readText } from "../files/read.ts";
import { tool } from "../tool.ts";

export const applyDiff = tool({
  name: "apply_diff",
  aliases: ["replace_in_file"],
  description: `Replace whole lines in a file, with one or more blocks. All of them apply, or none does.
<<<<<<< SEARCH
:start_line:N
-------
old lines, enough to be unique
=======
new lines
>>>>>>> REPLACE
N is where the old lines start now. Put a backslash before a line of the file that looks like a marker.`,
  parameters: z.object({ path: z.string(), diff: z.string() }),
  kind: "change",
  group: "edit",
  offered: ({ editTool }) => editTool === "apply_diff",
  needs: ({ path }) => ({ writes: [path] }),

  async changes({ path, diff }, context) {
    const place = context.place(path);
    const file = await readText(place);
    const nameOf = (number: number) => `Block ${number} for ${place.path}`;
    const after = applyHunks(file, parseDiff(diff, file.text), { nameOf, ordered: false });
    return [{ place, before: file.bytes, after }];
  },
});
