import * as z from "zod";
import { readBytes } from "../files/read.ts";
import { rewrite } from "../files/rewrite.ts";
import { tool } from "../tool.ts";

export const writeToFile = tool({
  name: "write_to_file",
  aliases: ["write_file"],
  description: "Create a file and its folders, or replace all of a file. To change part of one, edit it instead.",
  parameters: z.object({
    path: z.string().refine((path) => !/(^|\/)$/.test(path), "must name a file"),
    content: z.string().describe("The whole content, exactly as it is to be stored"),
    verbatim: z.boolean().optional().describe("Only when a refusal says so"),
  }),
  // Some servers parse any argument that looks like JSON.
  mend: (args) =>
    args.content && typeof args.content === "object" && /\.json$/i.test(`${args.path}`)
      ? { ...args, content: `${JSON.stringify(args.content, null, 2)}\n` }
      : args,
  kind: "change",
  group: "edit",
  needs: ({ path }) => ({ writes: [path] }),

  async changes({ path, content, verbatim }, context) {
    const place = context.place(path);
    const before = place.type === "missing" ? null : await readBytes(place);
    return [{ place, before, after: rewrite(place, before, content, verbatim), overwrites: true }];
  },
});
