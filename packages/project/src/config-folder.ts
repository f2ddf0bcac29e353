import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import { type FolderRules, messageOf } from "@troupe/protocol";
import { pathMatcher, pathWithin, topAbove } from "@troupe/workspace";
import { type Document, parseDocument } from "./document.ts";
import { entriesOf, filesUnder, readText } from "./files.ts";
import type { LoadReport, Source } from "./load-report.ts";

type Kind = Source["kind"];

const MAX_FOLDER_ENTRIES = 1000;

/** A folder of the user's that holds modes, rules or skills. What cannot be read is reported, and counts as absent. */
export class ConfigFolder {
  readonly source: "global" | "project" = "global";
  readonly report: LoadReport;
  readonly folder: string;
  readonly #topEntries = new Map<string, boolean>();

  constructor(report: LoadReport, folder: string) {
    this.report = report;
    this.folder = folder;
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  /** Whether `path` exists. Most projects have no `.roo`, and one look settles that for everything under it. */
  has(path: string): boolean {
    const end = path.indexOf(sep, this.folder.length + 1);
    const top = end < 0 ? path : path.slice(0, end);
    if (!this.#topEntries.has(top)) this.#topEntries.set(top, existsSync(top));
    return this.#topEntries.get(top) === true && (top === path || existsSync(path));
  }

  /** Whether `path` exists and may be opened. */
  async admits(_kind: Kind, path: string): Promise<boolean> {
    return this.has(path);
  }

  /** Whether the rule in the file `from` may import the file at this real path. */
  admitsImport(_from: string, _path: string): boolean {
    return true;
  }

  /** The file at `path`, or else all files under it. */
  async files(kind: Kind, path: string): Promise<string[]> {
    if (!this.has(path)) return [];
    const found = filesUnder(path, MAX_FOLDER_ENTRIES, (folder) => this.admits(kind, folder));
    return (await found.catch((error) => void this.report.unreadable(kind, path, error))) ?? [];
  }

  async entries(kind: Kind, folder: string): Promise<string[]> {
    return (await this.#open(kind, folder, entriesOf)) ?? [];
  }

  text(kind: Kind, path: string): Promise<string | undefined> {
    return this.#open(kind, path, readText);
  }

  async document(kind: Kind, path: string): Promise<Document | undefined> {
    const text = await this.text(kind, path);
    if (text === undefined) return undefined;
    try {
      return parseDocument(this.report.label(path), text);
    } catch (error) {
      return void this.report.rejected(kind, path, messageOf(error));
    }
  }

  async #open<Content>(kind: Kind, path: string, read: (path: string) => Promise<Content>) {
    if (!(await this.admits(kind, path))) return undefined;
    return read(path).catch((error) => void this.report.unreadable(kind, path, error));
  }
}

/** The workspace's ignore rules, and those of the folders above it. */
export interface PathRules {
  ignore: string;
  above: readonly FolderRules[];
}

/** The workspace, or a folder above it. Its links and imports could put any of the user's files in the prompt, so each is checked. */
export class ProjectFolder extends ConfigFolder {
  override readonly source = "project";
  /** Where links led. Writing there changes the prompt as surely as writing to the link. */
  readonly linkTargets: string[] = [];
  readonly pathRules: PathRules;
  /** The top of the repository, or the workspace if it is in none. */
  readonly top: string;

  constructor(report: LoadReport, pathRules: PathRules, folder = report.root) {
    super(report, folder);
    this.pathRules = pathRules;
    this.top = topAbove(report.root) ?? report.root;
  }

  /** The folders from the top of the repository down to the workspace's parent. */
  parents(): ProjectFolder[] {
    const inRepository = this.pathRules.above.filter(({ folder }) => pathWithin(this.top, folder) !== undefined);
    return inRepository.map(({ folder }) => new ProjectFolder(this.report, this.pathRules, folder)).reverse();
  }

  isIgnored(path: string): boolean {
    const { ignore, above } = this.pathRules;
    for (const rules of [{ folder: this.report.root, ignore }, ...above]) {
      const inside = pathWithin(rules.folder, path);
      if (inside !== undefined) return pathMatcher(rules.ignore)(inside);
    }
    return false;
  }

  override admitsImport(from: string, path: string): boolean {
    if (this.isIgnored(path)) {
      this.report.rejected("import", path, `${this.report.label(from)}: it imports an ignored file`);
      return false;
    }
    return (
      pathWithin(this.top, path) !== undefined || this.report.grants("import", from, `its import of ${path}`, path)
    );
  }

  override async admits(kind: Kind, path: string): Promise<boolean> {
    if (!this.has(path)) return false;
    const real = await realpath(path);
    if (real === path) return true;
    const inside = pathWithin(this.folder, real);
    if (this.isIgnored(real)) {
      this.report.rejected(kind, path, `${this.report.label(path)}: it links to an ignored file`);
      return false;
    }
    if (this.linkTargets.some((target) => pathWithin(target, real) !== undefined)) return true;
    if (inside === undefined && !this.report.grants(kind, path, `its link to ${real}`, real)) return false;
    this.linkTargets.push(real);
    return true;
  }
}
