import * as z from "zod";
import { readBytes } from "../files/read.ts";
import { TextFile } from "../files/text-file.ts";
import { tool } from "../tool.ts";

export const writeToFile = tool({
  name: "write_to_file",
  aliases: ["write_file"],
  description: "Create a file and its folders, or replace all of a file. To change part of one, edit it instead.",
  parameters: z.object({
    path: z.string().refine((path) => !/(^|\/)$/.test(path), "must name a file"),
    content: z.string().describe("The whole content, exactly as it is to be stored"),
  }),
  // Some servers parse any argument that looks like JSON.
  mend: (args) =>
    args.content && typeof args.content === "object" && /\.json$/i.test(`${args.path}`)
      ? { ...args, content: `${JSON.stringify(args.content, null, 2)}\n` }
      : args,
  kind: "change",
  group: "edit",
  needs: ({ path }) => ({ writes: [path] }),

  async changes({ path, content }, context) {
    const place = context.place(path);
    const before = place.type === "missing" ? null : await readBytes(place);
    const after = (before && TextFile.from(before)?.overwrite(content)) ?? Buffer.from(content);
    return [{ place, before, after, overwrites: true }];
  },
});
