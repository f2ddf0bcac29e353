import type { Project } from "@troupe/project";
import { clip, type EditorView } from "@troupe/protocol";
import { pathMatcher, pathWithin, resolveLinks } from "@troupe/workspace";
import { oneLine } from "./text.ts";

/** A line for each open tab and each problem, the most telling first. */
export interface EditorFacts {
  tabs: string[];
  problems: string[];
}

type Rules = Pick<Project, "root" | "ignore">;

const MAX_PROBLEM_CHARS = 300;

/** Gives a file's path in the workspace, or `undefined` if it lies elsewhere, or it or a link to it is ignored. */
export function fileNamer({ root, ignore }: Rules): (path: string) => Promise<string | undefined> {
  const isIgnored = pathMatcher(ignore);
  return async (path) => {
    const real = await resolveLinks(path).catch(() => undefined);
    const name = real && pathWithin(root, real);
    return name && !isIgnored(name) && !isIgnored(pathWithin(root, path) ?? "") ? name : undefined;
  };
}

export async function editorFacts({ tabs, problems }: EditorView, rules: Rules): Promise<EditorFacts> {
  const nameOf = fileNamer(rules);
  const paths = [...new Set([...tabs, ...problems].map(({ path }) => path))];
  const names = new Map(await Promise.all(paths.map(async (path) => [path, await nameOf(path)] as const)));
  const lines = <Item extends { path: string }>(items: Item[], suffix: (item: Item) => string) =>
    items.flatMap((item) => names.get(item.path)?.concat(suffix(item)) ?? []);
  return {
    tabs: lines(
      tabs.toSorted((a, b) => Number(b.active) - Number(a.active)),
      ({ active, unsaved }) => `${active ? " (active)" : ""}${unsaved ? " (has unsaved changes)" : ""}`,
    ),
    problems: lines(
      problems.toSorted((a, b) => a.severity.localeCompare(b.severity)),
      ({ line, severity, message }) => `:${line}: ${severity}: ${clip(oneLine(message), MAX_PROBLEM_CHARS)}`,
    ),
  };
}
