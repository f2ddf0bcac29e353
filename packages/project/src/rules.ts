import { basename } from "node:path";
import type { Mode } from "@troupe/protocol";
import { pathWithin } from "@troupe/workspace";
import type { ConfigFolder } from "./config-folder.ts";
import { filesUnder } from "./files.ts";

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
  dir: ConfigFolder;
  path: string;
  text: string;
}

/**
 * In the order in which Roo Code shows them. `dirs` ends with the project's.
 * `ignore`, if the folders above have added to them, is all the ignore rules, and is shown in place of the file.
 */
export async function loadRules(
  dirs: readonly ConfigFolder[],
  project: ConfigFolder,
  modes: readonly Mode[],
  ignore?: string,
): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const { slug } of modes) {
    const own = await foldersOrFile(dirs, project, `-${slug}`);
    rules.push(...withinLimit(own).map((rule) => ({ ...rule, mode: slug })));
  }
  const shared = [
    ...(ignore
      ? [{ dir: project, path: project.path(".rooignore"), text: ignore }]
      : await firstOf(project, [".rooignore"])),
    ...(await firstOf(project, ["AGENTS.md", "AGENT.md"])),
    ...(await firstOf(project, ["AGENTS.local.md"])),
    ...(await foldersOrFile(dirs, project, "")),
  ];
  return [...rules, ...withinLimit(shared)];
}

async function foldersOrFile(dirs: readonly ConfigFolder[], project: ConfigFolder, suffix: string): Promise<Found[]> {
  const found: Found[] = [];
  for (const dir of dirs) found.push(...(await readFolder(dir, dir.path(".roo", `rules${suffix}`))));
  return firstOf(project, [`.roorules${suffix}`, `.clinerules${suffix}`], found);
}

/** What was found already, or else the first of these files that says anything. */
async function firstOf(dir: ConfigFolder, names: readonly string[], already: Found[] = []): Promise<Found[]> {
  let found = already;
  for (const path of names.map((name) => dir.path(name)).filter((file) => dir.has(file))) {
    if (found[0]) dir.report.skipped("rules", path, `${labelOf(found[0])} comes first`);
    else found = await readRule(dir, path);
  }
  return found;
}

async function readFolder(dir: ConfigFolder, folder: string): Promise<Found[]> {
  if (!dir.has(folder)) return [];
  const paths = await filesUnder(folder, MAX_FOLDER_ENTRIES, (path) => dir.admits("rules", path)).catch(
    (error) => void dir.report.unreadable("rules", folder, error),
  );
  const sortKey = (path: string) => basename(path).toLowerCase();
  const wanted = (paths ?? []).filter((path) => !LITTER.test(basename(path)));
  const found: Found[] = [];
  for (const path of wanted.sort((a, b) => Number(sortKey(a) > sortKey(b)) - Number(sortKey(a) < sortKey(b)))) {
    found.push(...(await readRule(dir, path)));
  }
  return found;
}

async function readRule(dir: ConfigFolder, path: string): Promise<Found[]> {
  const text = (await dir.text("rules", path))?.trim();
  if (!text?.includes("\0")) return text ? [{ dir, path, text }] : [];
  dir.report.skipped("rules", path, "it is not text");
  return [];
}

function withinLimit(files: readonly Found[]): Rule[] {
  let room = MAX_RULE_CHARS;
  return files.map((found) => {
    const { dir, path, text } = found;
    const kept = text.length <= room ? text : text.slice(0, text.lastIndexOf("\n", room) + 1);
    room -= kept.length;
    const cut = kept !== text;
    const why = `rules are limited to ${MAX_RULE_CHARS} characters`;
    if (cut) dir.report.warn(`${dir.report.label(path)} is cut short in the prompt: ${why}.`);
    if (kept) dir.report.loaded("rules", path);
    else dir.report.skipped("rules", path, why);
    return { file: labelOf(found), text: kept, cut };
  });
}

const labelOf = ({ dir, path }: Found): string =>
  `${dir.source === "global" ? "~/" : ""}${pathWithin(dir.folder, path)}`;
