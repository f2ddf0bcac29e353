import type { Server } from "@troupe/runtime";
import { clip, oneLine } from "../../view/text.ts";
import { type Block, fold, hang, shown } from "../screen/look.ts";

export const nameOf = ({ command }: Server): string => clip(oneLine(command), 60);

/** What a command has printed, indented. */
export const outputBlock =
  (output: string): Block =>
  ({ paint, says, width }) =>
    hang(
      "  ",
      output.trim() ? fold(shown(output).trimEnd(), width - 2, { trim: false }) : [paint("dim", says.noOutput)],
    );
