import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import { messageOf } from "@troupe/protocol";
import { pathMatcher, pathWithin } from "@troupe/workspace";
import { type Document, parseDocument } from "./document.ts";
import { entriesOf, readText } from "./files.ts";
import type { LoadReport, Source } from "./load-report.ts";

type Kind = Source["kind"];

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

/** The workspace. Its links could put any of the user's files in the prompt, so each is checked. */
export class ProjectFolder extends ConfigFolder {
  override readonly source = "project";
  /** Where links led. Writing there changes the prompt as surely as writing to the link. */
  readonly linkTargets: string[] = [];
  readonly #isIgnored: (path: string) => boolean;

  constructor(report: LoadReport, ignore: string) {
    super(report, report.root);
    this.#isIgnored = pathMatcher(ignore);
  }

  override async admits(kind: Kind, path: string): Promise<boolean> {
    if (!this.has(path)) return false;
    const real = await realpath(path);
    if (real === path) return true;
    const inside = pathWithin(this.folder, real);
    if (inside !== undefined && this.#isIgnored(inside)) {
      this.report.rejected(kind, path, `${this.report.label(path)}: it links to an ignored file`);
      return false;
    }
    if (this.linkTargets.some((target) => pathWithin(target, real) !== undefined)) return true;
    if (inside === undefined && !this.report.grants(kind, path, `its link to ${real}`, real)) return false;
    this.linkTargets.push(real);
    return true;
  }
}
