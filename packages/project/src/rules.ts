import { basename } from "node:path";
import type { Mode } from "@troupe/protocol";
import { pathWithin } from "@troupe/workspace";
import { filesUnder } from "./files.ts";
import type { Shelf } from "./shelf.ts";

/** A file for the system prompt. */
export interface Rule {
  /** Relative to the workspace, or starting with `~/`: the same on every machine. */
  file: string;
  text: string;
  /** Whether `text` is only the start of the file. */
  cut: boolean;
  /** The slug of the only mode that it applies to. */
  mode?: string;
}

/** For the rules that all modes share, and again for each mode's own. */
const MAX_RULE_CHARS = 60_000;
const MAX_FOLDER_ENTRIES = 1000;
const LITTER =
  /^Thumbs\.db$|\.(DS_Store|bak|cache|crdownload|db|dmp|dump|eslintcache|lock|log|old|part|partial|pyc|pyo|stackdump|swo|swp|temp|tmp)$/;

interface Found {
  shelf: Shelf;
  path: string;
  text: string;
}

/**
 * In the order in which Roo Code shows them. `shelves` ends with the project's.
 * `ignore`, if the folders above have added to them, is all the ignore rules, and is shown in place of the file.
 */
export async function loadRules(
  shelves: readonly Shelf[],
  project: Shelf,
  modes: readonly Mode[],
  ignore?: string,
): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const { slug } of modes) {
    const own = await foldersOrFile(shelves, project, `-${slug}`);
    rules.push(...withinLimit(own).map((rule) => ({ ...rule, mode: slug })));
  }
  const shared = [
    ...(ignore
      ? [{ shelf: project, path: project.path(".rooignore"), text: ignore }]
      : await firstOf(project, [".rooignore"])),
    ...(await firstOf(project, ["AGENTS.md", "AGENT.md"])),
    ...(await firstOf(project, ["AGENTS.local.md"])),
    ...(await foldersOrFile(shelves, project, "")),
  ];
  return [...rules, ...withinLimit(shared)];
}

async function foldersOrFile(shelves: readonly Shelf[], project: Shelf, suffix: string): Promise<Found[]> {
  const found: Found[] = [];
  for (const shelf of shelves) found.push(...(await readFolder(shelf, shelf.path(".roo", `rules${suffix}`))));
  return firstOf(project, [`.roorules${suffix}`, `.clinerules${suffix}`], found);
}

/** What was found already, or else the first of these files that says anything. */
async function firstOf(shelf: Shelf, names: readonly string[], already: Found[] = []): Promise<Found[]> {
  let found = already;
  for (const path of names.map((name) => shelf.path(name)).filter((file) => shelf.has(file))) {
    if (found[0]) shelf.survey.skipped("rules", path, `${labelOf(found[0])} comes first`);
    else found = await readRule(shelf, path);
  }
  return found;
}

async function readFolder(shelf: Shelf, folder: string): Promise<Found[]> {
  if (!shelf.has(folder)) return [];
  const paths = await filesUnder(folder, MAX_FOLDER_ENTRIES, (path) => shelf.admits("rules", path)).catch(
    (error) => void shelf.survey.unreadable("rules", folder, error),
  );
  const sortKey = (path: string) => basename(path).toLowerCase();
  const wanted = (paths ?? []).filter((path) => !LITTER.test(basename(path)));
  const found: Found[] = [];
  for (const path of wanted.sort((a, b) => Number(sortKey(a) > sortKey(b)) - Number(sortKey(a) < sortKey(b)))) {
    found.push(...(await readRule(shelf, path)));
  }
  return found;
}

async function readRule(shelf: Shelf, path: string): Promise<Found[]> {
  const text = (await shelf.text("rules", path))?.trim();
  if (!text?.includes("\0")) return text ? [{ shelf, path, text }] : [];
  shelf.survey.skipped("rules", path, "it is not text");
  return [];
}

function withinLimit(files: readonly Found[]): Rule[] {
  let room = MAX_RULE_CHARS;
  return files.map((found) => {
    const { shelf, path, text } = found;
    const kept = text.length <= room ? text : text.slice(0, text.lastIndexOf("\n", room) + 1);
    room -= kept.length;
    const cut = kept !== text;
    const why = `rules are limited to ${MAX_RULE_CHARS} characters`;
    if (cut) shelf.survey.warn(`${shelf.survey.label(path)} is cut short in the prompt: ${why}.`);
    if (kept) shelf.survey.loaded("rules", path);
    else shelf.survey.skipped("rules", path, why);
    return { file: labelOf(found), text: kept, cut };
  });
}

const labelOf = ({ shelf, path }: Found): string =>
  `${shelf.source === "global" ? "~/" : ""}${pathWithin(shelf.folder, path)}`;
