// What makes git read and write a copy's files as it does the parent's: settings, attributes, and marks in the index.
import { appendFile, cp, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Environment } from "../../shell/start.ts";
import { line } from "../git.ts";
import { asRecords, records, unlessMissing } from "../paths.ts";
import type { Repository } from "../repository.ts";
import { inheritedAttributes } from "./excludes.ts";

export interface Source extends Repository {
  gitDir: string;
}

export interface Target {
  gitDir: string;
  git(args: string[], input?: string | Buffer): Promise<Buffer>;
}

/** Who commits, and how files are converted, compared and merged. None of them names a remote or a hook. */
const SETTINGS =
  "^(user\\.(name|email)|core\\.(autocrlf|safecrlf|eol|filemode|excludesfile)|(filter|diff|merge|transcrypt)\\..*)$";

/** Where git-crypt and transcrypt keep their keys. Git LFS finds the parent's objects by itself. */
const FILTER_FOLDERS = ["git-crypt", "crypt"];

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

export function addSettings(target: Target, settings: Iterable<[key: string, value: string]>): Promise<void> {
  const sections = [...settings].map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key) ?? [];
    return `[${section}${subsection ? ` ${quoted(subsection)}` : ""}]\n\t${name} = ${quoted(value)}\n`;
  });
  return appendFile(join(target.gitDir, "config"), sections.join(""));
}

export async function inheritSettings(source: Source, target: Target): Promise<void> {
  const output = await source.git(["config", "-z", "--get-regexp", SETTINGS], { allow: [1] });
  const entries = [...output.toString().matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)];
  const settings = new Map(entries.map(([, key = "", value = "true"]) => [key, value]));
  const excludes = settings.get("core.excludesfile");
  if (excludes && !excludes.startsWith("~")) settings.set("core.excludesfile", resolve(source.top, excludes));
  await addSettings(target, settings);
  for (const name of FILTER_FOLDERS) {
    await unlessMissing(cp(join(source.gitDir, name), join(target.gitDir, name), { recursive: true }));
  }
}

/** The user's own attributes and those of the folders above rank below the copy's `.gitattributes`; `info`'s above. */
export async function inheritAttributes(source: Source, target: Target, env: Environment): Promise<void> {
  const configured = line(await source.git(["config", "--type=path", "core.attributesfile"], { allow: [1] }));
  const standard = join(env.XDG_CONFIG_HOME || join(env.HOME ?? "", ".config"), "git", "attributes");
  const low = await inheritedAttributes(source, resolve(source.top, configured || standard), ".gitattributes");
  const high = await inheritedAttributes(source, join(source.gitDir, "info", "attributes"));
  await writeFile(join(target.gitDir, "info", "attributes"), high.join("\n"));
  await writeFile(join(target.gitDir, "info", "user-attributes"), low.join("\n"));
  await addSettings(target, [["core.attributesfile", ".git/info/user-attributes"]]);
}

/**
 * Without these marks, the files that a sparse checkout leaves out would show as deleted, and local edits that the user
 * hides from git would be stashed, reset or committed. Skip-worktree stands in for assume-unchanged, as it is the safer.
 */
export async function inheritMarks(source: Source, target: Target): Promise<void> {
  const marked = records(await source.git(["ls-files", "-z", "-v"])).filter((record) => /^[Sa-z]/.test(record));
  if (marked.length === 0) return;
  const tracked = new Set(records(await target.git(["ls-files", "-z"])));
  const paths = marked.map((record) => record.slice(2)).filter((path) => tracked.has(path));
  await target.git(["update-index", "--skip-worktree", "-z", "--stdin"], asRecords(paths));
}
