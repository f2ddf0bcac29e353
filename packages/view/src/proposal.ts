import type { Call } from "@troupe/protocol";
import { otherArguments, spelledOut, subjectOf, verbOf } from "./calls.ts";
import { type FileDiff, parseDiff } from "./diffs.ts";

/** All that an approval approves. Nothing in it is shortened, and what a display would obey is spelled out. */
export interface Proposal {
  verb: string;
  subject: string;
  /** The arguments that neither the subject nor the files show, such as a command's folder, as `name: value`. */
  details: string[];
  files: FileDiff[];
}

export function proposalOf(call: Call, { diff }: { diff?: string }): Proposal {
  const details = diff ? [] : otherArguments(call).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return {
    verb: spelledOut(verbOf(call.name)),
    subject: spelledOut(subjectOf(call)),
    details: details.map(spelledOut),
    files: parseDiff(spelledOut(diff?.replaceAll("\r\n", "\n") ?? "")),
  };
}
