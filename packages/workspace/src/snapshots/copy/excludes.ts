// The rules that reach a folder from outside it, rewritten for a repository whose top is that folder.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { rulesInside } from "../../rules.ts";
import { unlessMissing } from "../paths.ts";
import type { Repository } from "../repository.ts";

const patternsInside = (patterns: string[], below: string[]): string[] =>
  below.reduce((lines, step) => rulesInside(lines, step, { ignorecase: false }), patterns);

/** The lines of a file whose rules start at the top, then those of each file called `name` above the folder. */
async function linesAbove({ top, prefix }: Repository, topFile: string, name?: string) {
  const steps = prefix ? prefix.split("/") : [];
  const named = steps.flatMap((_, depth) =>
    name ? { file: join(top, ...steps.slice(0, depth), name), below: steps.slice(depth) } : [],
  );
  return Promise.all(
    [{ file: topFile, below: steps }, ...named].map(async ({ file, below }) => ({
      lines: new TextDecoder().decode(await unlessMissing(readFile(file))).split(/\r?\n/),
      below,
    })),
  );
}

export async function inheritedRules(repository: Repository, excludeFile: string): Promise<string[]> {
  const files = await linesAbove(repository, excludeFile, ".gitignore");
  return files.flatMap(({ lines, below }) => patternsInside(lines, below));
}

export async function inheritedAttributes(repository: Repository, topFile: string, name?: string): Promise<string[]> {
  const files = await linesAbove(repository, topFile, name);
  return files.flatMap(({ lines, below }) =>
    lines.flatMap((rule) => {
      const [, quote = "", pattern, attributes] = /^\s*("?)(.+?)\1(\s.*)$/.exec(rule) ?? [];
      return pattern ? patternsInside([pattern], below).map((inside) => quote + inside + quote + attributes) : [];
    }),
  );
}
