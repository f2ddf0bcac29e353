import type { Shipped } from "@troupe/protocol";
import type { Paint } from "../output.ts";
import { oneLine } from "./text.ts";

export function shippedLines({ branch, commit, pushed, url }: Shipped, paint: Paint): string[] {
  const name = paint("bold", oneLine(branch));
  if (commit === null) return [`There is no change to commit, so the branch ${name} was not made.`];
  return [
    `The work is on the branch ${name}, at ${commit.slice(0, 10)}${pushed ? ", and pushed to origin" : ""}.`,
    ...(url ? [`Pull request: ${oneLine(url)}`] : []),
  ];
}
