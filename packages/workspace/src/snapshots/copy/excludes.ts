import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { rulesInside } from "../../rules.ts";
import { unlessMissing } from "../paths.ts";
import type { Repository } from "../repository.ts";

/** The ignore rules that reach a folder from outside it, rewritten for a repository whose top is that folder. */
export async function inheritedRules({ top, prefix }: Repository, excludeFiles: string[]): Promise<string[]> {
  const steps = prefix ? prefix.split("/") : [];
  const sources = [
    ...excludeFiles.map((file) => ({ file, below: steps })),
    ...steps.map((_, depth) => ({
      file: join(top, ...steps.slice(0, depth), ".gitignore"),
      below: steps.slice(depth),
    })),
  ];
  const rules = await Promise.all(
    sources.map(async ({ file, below }) => {
      const text = new TextDecoder().decode(await unlessMissing(readFile(file)));
      return below.reduce((lines, step) => rulesInside(lines, step, { ignorecase: false }), text.split(/\r?\n/));
    }),
  );
  return rules.flat();
}
