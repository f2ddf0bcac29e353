import { basename, dirname, extname, posix, relative } from "node:path";
import type { Mode } from "@troupe/protocol";
import { pathMatcher, pathWithin } from "@troupe/workspace";
import * as z from "zod";
import { type ConfigFolder, type PathRules, ProjectFolder } from "./config-folder.ts";
import { type Convention, conventionsFor, type Location, locate } from "./conventions.ts";
import { List, parseMarkdown } from "./front-matter.ts";
import { LoadReport } from "./load-report.ts";
import { type Env, userFolder } from "./locations.ts";
import { importsOf, type RuleFile } from "./rule-imports.ts";

/** A file of instructions for the model. */
export interface Rule {
  /** Relative to the workspace, or starting with `~/`: the same on every machine. */
  file: string;
  text: string;
  /** The slug of the only mode that it applies to. */
  mode?: string;
  /** In gitignore syntax. It stays out of the system prompt, and comes when a task touches one of these files. */
  paths?: string;
}

type Found = RuleFile & Pick<Rule, "paths"> & { isImport?: boolean };

const ROWS = conventionsFor("rules");
const IN_EVERY_FOLDER = ROWS.filter(({ everyFolder }) => everyFolder);
const LITTER =
  /^Thumbs\.db$|\.(DS_Store|bak|cache|crdownload|db|dmp|dump|eslintcache|lock|log|old|part|partial|pyc|pyo|stackdump|swo|swp|temp|tmp)$/;
/** A dependency's instructions are for its own authors. */
const DEPENDENCY = /(^|\/)(node_modules|site-packages|vendor)(\/|$)/;

const Scope = z.object({ paths: List.optional(), globs: List.optional(), alwaysApply: z.unknown().optional() });

interface Folders {
  /** The user's home, if it is not the workspace, and then the workspace. */
  dirs: readonly ConfigFolder[];
  project: ProjectFolder;
  home: string;
}

/** Each mode's own rules, then the ignore rules, then those that all modes share. */
export async function loadRules(folders: Folders, modes: readonly Mode[]): Promise<Rule[]> {
  const { dirs, project, home } = folders;
  const rules: Rule[] = [];
  for (const { slug } of modes) {
    const rows = ROWS.filter(({ perMode }) => perMode).map((row) => ({
      ...row,
      paths: row.paths.map((path) => `${path}-${slug}`),
    }));
    rules.push(...toRules(await readRows(rows, dirs, home), home).map((rule) => ({ ...rule, mode: slug })));
  }
  rules.push(...(await ignoreRule(project)));

  const firstOfFolder = ROWS.findIndex(({ everyFolder }) => everyFolder);
  const shared = await readRows(ROWS.slice(0, firstOfFolder), dirs, home);
  for (const dir of project.parents()) shared.push(...(await readRows(IN_EVERY_FOLDER, [dir], home)));
  shared.push(...(await readRows(ROWS.slice(firstOfFolder), dirs, home)));
  return [...rules, ...toRules(shared, home)];
}

/** The model is told what is hidden, unless a `.rooignore` is a link to a file that it may not be shown. */
async function ignoreRule(project: ProjectFolder): Promise<Rule[]> {
  for (const dir of [project, ...project.parents()]) {
    const path = dir.path(".rooignore");
    if (dir.has(path) && !(await dir.admits("rules", path))) return [];
  }
  const text = project.pathRules.ignore.replace(/^\/\.rooignore$/gm, "").trim();
  return text ? [{ file: ".rooignore", text }] : [];
}

/**
 * The rules that hold only for these files of the workspace: those that name them, and those of the subfolders that
 * they lie in. No trust was given with a subfolder's in view, so they may reach nothing outside the project.
 */
export async function rulesForFiles(
  project: PathRules & { root: string; rules: readonly Rule[] },
  env: Env,
  mode: string,
  files: readonly string[],
) {
  const home = userFolder(env);
  const named = project.rules.filter(
    (rule) => rule.paths && (rule.mode ?? mode) === mode && files.some(pathMatcher(rule.paths)),
  );
  const dir = new ProjectFolder(new LoadReport(project.root, false), project);
  const found: Found[] = [];
  for (const folder of new Set(files.flatMap(foldersDownTo))) {
    if (!DEPENDENCY.test(folder)) found.push(...(await readRows(IN_EVERY_FOLDER, [dir], home, folder)));
  }
  const visible = found.filter(({ path }) => !dir.isIgnored(path));
  const isNew = ({ text }: Rule) => !project.rules.some((known) => known.text === text && !known.paths && !known.mode);
  return [...toRules(visible, home), ...named].filter(isNew);
}

const foldersDownTo = (file: string): string[] => {
  const folder = posix.dirname(file);
  return /^(\.$|\.\.(\/|$)|\/)/.test(folder) ? [] : [...foldersDownTo(folder), folder];
};

async function readRows(rows: readonly Convention[], dirs: readonly ConfigFolder[], home: string, under = ".") {
  const found: Found[] = [];
  let earlier: Found | undefined;
  for (const row of rows) {
    const hiding = row.fallback && earlier;
    const before = found.length;
    const paths = row.paths.map((path) => posix.join(under, path));
    for (const location of locate([{ ...row, paths }], dirs).filter(({ dir, path }) => dir.has(path))) {
      if (hiding) location.dir.report.skipped("rules", location.path, `${labelOf(hiding, home)} comes first`);
      else found.push(...(await readLocation(location, home)));
    }
    earlier = hiding || found[before];
  }
  return found;
}

/** A folder is read in the order of its files' base names, as in Roo Code. */
async function readLocation({ dir, path: top, dialect, except = [] }: Location, home: string): Promise<Found[]> {
  const isRule = (path: string) =>
    path === top ||
    (!LITTER.test(basename(path)) &&
      !except.includes(dirname(relative(top, path)).split("/")[0] ?? "") &&
      (!dialect || /^\.mdc?$/i.test(extname(path))));
  const sortKey = (path: string) => basename(path).toLowerCase();
  const paths = (await dir.files("rules", top)).filter(isRule);
  const found: Found[] = [];
  for (const path of paths.sort((a, b) => Number(sortKey(a) > sortKey(b)) - Number(sortKey(a) < sortKey(b)))) {
    const text = (await dir.text("rules", path))?.trim();
    if (text?.includes("\0")) dir.report.skipped("rules", path, "it is not text");
    else if (text) {
      const rule = path === top ? { dir, path, text } : scoped({ dir, path, text }, dialect);
      const imports = rule && dialect === "claude" ? await importsOf(rule, home) : [];
      if (rule?.text) found.push(rule, ...imports.map((file) => ({ ...file, paths: rule.paths, isImport: true })));
    }
  }
  return found;
}

/** In a folder of rules, front matter may name the files that a rule is for. */
function scoped(file: RuleFile, dialect: Convention["dialect"]): Found | undefined {
  const { dir, path } = file;
  const parsed = parseMarkdown(dir.report.label(path), file.text, Scope);
  if ("problem" in parsed) return dialect === "cursor" ? void dir.report.rejected("rules", path, parsed.problem) : file;
  const { paths = [], globs = [], alwaysApply } = parsed.fields;
  if (/^true$/i.test(String(alwaysApply))) return { ...file, text: parsed.body };
  const patterns = (dialect === "cursor" ? globs : paths).flatMap(withoutBraces);
  if (patterns.length > 0) return { ...file, text: parsed.body, paths: patterns.join("\n") };
  if (dialect !== "cursor") return file;
  return void dir.report.skipped("rules", path, "it has neither alwaysApply nor globs");
}

/** Gitignore syntax has no `{a,b}`, and no `./`. */
function withoutBraces(glob: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}]*)\}(.*)$/.exec(glob) ?? [];
  if (choices === undefined) return [glob.replace(/^\.\//, "/")];
  return choices.split(",").flatMap((choice) => withoutBraces(`${before}${choice.trim()}${after}`));
}

/** Projects keep copies of one text for several tools, and the model needs only one. */
function toRules(files: readonly Found[], home: string): Rule[] {
  return files.flatMap((found) => {
    const { dir, path, text, paths } = found;
    const kind = found.isImport ? "import" : "rules";
    const first = files.find((other) => other.text === text && (!other.paths || other.paths === paths)) ?? found;
    if (first === found) dir.report.loaded(kind, path, paths && `for ${paths.replaceAll("\n", ", ")}`);
    else if (first.path !== path) dir.report.skipped(kind, path, `${labelOf(first, home)} says the same`);
    return first === found ? { file: labelOf(found, home), text, ...(paths && { paths }) } : [];
  });
}

function labelOf({ dir, path }: RuleFile, home: string): string {
  if (dir instanceof ProjectFolder && pathWithin(dir.top, path) !== undefined) return relative(dir.report.root, path);
  const inHome = pathWithin(home, path);
  return inHome === undefined ? path : `~/${inHome}`;
}
