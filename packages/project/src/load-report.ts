import { messageOf } from "@troupe/protocol";
import { pathWithin } from "@troupe/workspace";

/** A file that was found, or one thing in it, and what became of it. */
export interface Source {
  kind:
    | "settings"
    | "mode"
    | "rules"
    | "import"
    | "ignore"
    | "deny"
    | "ask"
    | "command"
    | "skill"
    | "mcp"
    | "tool"
    | "workflow"
    | "hook"
    | "other";
  /** Relative to the workspace if it lies inside, and otherwise absolute. */
  file: string;
  /** The setting, mode, command, skill or server, when the entry is not about the whole file. */
  name?: string;
  /** Why it was left out. Absent if it was loaded. */
  skipped?: string;
}

/** Something that a repository asks for, and gets only once it is trusted. */
export interface Claim {
  kind: Source["kind"];
  file: string;
  name: string;
  /** As JSON: the setting, the server's entry, or a hash of the content. */
  value: string;
}

/** `partial` covers only the claims that `isOriginalClaim` accepts. */
export type Trust = boolean | "partial";

/** Trust that was given before Troupe read hooks, imports and other tools' files is a hash of these claims alone. */
export const isOriginalClaim = ({ kind, file }: Claim): boolean =>
  kind !== "hook" &&
  kind !== "import" &&
  /^(\.roo|\.troupe\/|\.agents|\.claude\/workflows|\.clinerules[^/]*$|AGENTS?(\.local)?\.md$)/.test(file);

/** The record of one reading of a project: what was loaded, what was skipped, and what asked for trust. */
export class LoadReport {
  readonly sources: Source[] = [];
  readonly claims: Claim[] = [];
  readonly root: string;
  readonly trusted: Trust;
  readonly #withheld: Claim[] = [];
  readonly #warnings = new Set<string>();

  constructor(root: string, trusted: Trust) {
    this.root = root;
    this.trusted = trusted;
  }

  label(path: string): string {
    return pathWithin(this.root, path) ?? path;
  }

  warn(message: string): void {
    this.#warnings.add(message);
  }

  loaded(kind: Source["kind"], path: string, name?: string): void {
    this.#record(kind, path, name);
  }

  skipped(kind: Source["kind"], path: string, why: string, name?: string): void {
    this.#record(kind, path, name, why);
  }

  /** Skips something, and warns of it. `problem` starts with the place, as `file:line: `. */
  rejected(kind: Source["kind"], path: string, problem: string, name?: string): void {
    this.skipped(kind, path, problem, name);
    this.warn(`${problem} (${name ? `${kind === "mcp" ? "server" : kind} "${name}"` : "it"} is skipped)`);
  }

  unreadable(kind: Source["kind"], path: string, error: unknown): void {
    this.rejected(kind, path, `${this.label(path)}: ${messageOf(error)}`);
  }

  /** The one gate for whatever needs trust. Whatever passes through it is part of the trusted hash. */
  grants(kind: Source["kind"], path: string, name: string, value: unknown): boolean {
    const claim = { kind, file: printable(this.label(path)), name: printable(name), value: JSON.stringify(value) };
    this.claims.push(claim);
    if (this.trusted === "partial" ? isOriginalClaim(claim) : this.trusted) return true;
    this.#withheld.push(claim);
    this.skipped(
      kind,
      path,
      this.trusted ? "the project's trust does not cover it" : "the project is not trusted",
      name,
    );
    return false;
  }

  warnings(trustHasLapsed: boolean): string[] {
    const lack = trustHasLapsed ? "has changed since it was trusted" : "is not trusted";
    const why = this.trusted ? "was trusted without that" : lack;
    const withheld = [...new Set(this.#withheld.map(({ file }) => file))].map((file) => {
      const names = new Set(this.#withheld.filter((claim) => claim.file === file).map(({ name }) => name));
      return `${file}: skipped ${[...names].join(", ")}, as this project ${why}. Run \`troupe trust\`, or pass --trust.`;
    });
    return [...this.#warnings, ...withheld].map(printable);
  }

  #record(kind: Source["kind"], path: string, name?: string, why?: string): void {
    const file = printable(this.label(path));
    this.sources.push({ kind, file, ...(name && { name: printable(name) }), ...(why && { skipped: printable(why) }) });
  }
}

/** A repository's names reach a terminal, where a control character would be a command. */
const printable = (text: string): string => text.replace(/\p{Cc}+/gu, " ");
