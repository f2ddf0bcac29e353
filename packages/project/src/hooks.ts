import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Hook, HookEvent } from "@troupe/protocol";
import { hashFile, pathWithin } from "@troupe/workspace";
import * as z from "zod";
import type { ConfigFolder, ProjectFolder } from "./config-folder.ts";
import { type Document, describeError, isRecord, type KeyPath } from "./document.ts";
import { HookHandler, hookGroupOf } from "./hook-schema.ts";

/** A file that may have a `hooks` key: settings, Troupe's or Claude Code's, or front matter. */
interface HookFile {
  dir: ConfigFolder;
  path: string;
  document: Document;
  isClaudes?: true;
  disableAllHooks?: boolean;
  scope?: Pick<Hook, "mode" | "skill">;
}

/** The front matter of subagents and skills. Of two with one name, only the one that is used has its hooks run. */
export class FrontMatterHooks {
  readonly #files = new Map<string, HookFile>();

  add(file: Omit<HookFile, "isClaudes">): void {
    this.#files.set(JSON.stringify(file.scope), { ...file, isClaudes: true });
  }

  get files(): HookFile[] {
    return [...this.#files.values()];
  }
}

const Groups = z.array(hookGroupOf(z.unknown()));
/** People write milliseconds by mistake, and a timer for so long would overflow and fire at once. */
const MAX_SECONDS = 86_400;
const NAMES = /^[\w\-,| ]+$/;
const SCRIPT = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php)$/;

/** A matcher is a list of exact names if it can be read as one, and otherwise a regular expression. */
export function matchesName(matcher: string, name: string): boolean {
  if (/^\s*\*?\s*$/.test(matcher)) return true;
  return NAMES.test(matcher)
    ? matcher.split(/[,|]/).some((one) => one.trim() === name)
    : new RegExp(matcher).test(name);
}

/** The hooks of all these files, in order. The project's need trust, and it cannot switch off the user's. */
export async function loadHooks(found: readonly (HookFile | undefined)[], project: ProjectFolder): Promise<Hook[]> {
  const files = found.filter((file) => file !== undefined);
  const whyNot = (file: HookFile) => {
    const { source, folder } = file.dir;
    if (source === "project" && folder !== project.folder) return "it is above the workspace";
    const reaches = (other: HookFile) => other.dir.source === "global" || source === "project";
    const isOff = file.isClaudes && files.some((other) => other.disableAllHooks && reaches(other));
    return isOff ? "disableAllHooks is set" : undefined;
  };
  const hooks: Hook[] = [];
  for (const file of files) {
    const { dir, path } = file;
    const why = whyNot(file);
    for (const hook of hooksIn(file)) {
      const name = `${hook.event}: ${hook.command}`;
      if (why) dir.report.skipped("hook", path, why, name);
      else if (dir.source === "global" || (await isTrusted(project, path, hook))) {
        dir.report.loaded("hook", path, name);
        hooks.push(hook);
      }
    }
  }
  return hooks;
}

function hooksIn(file: HookFile): Hook[] {
  const { dir, path, document } = file;
  const reject = (problem: string) => void dir.report.rejected("hook", path, problem);
  const written = isRecord(document.data) ? (document.data.hooks ?? {}) : {};
  if (!isRecord(written)) reject(`${document.placeOf(["hooks"])}: hooks: expected lists by the name of an event`);
  return Object.entries(isRecord(written) ? written : {}).flatMap(([name, entries]) => {
    const { data: event } = HookEvent.safeParse(name);
    if (!event) {
      // In Claude Code's files it is most likely an event of its own, which is no cause for a warning at each start.
      if (file.isClaudes) dir.report.skipped("hook", path, "Troupe has no such event", name);
      else reject(`${document.placeOf(["hooks", name])}: Troupe has no event ${name}`);
      return [];
    }
    const { data: groups = [], error } = Groups.safeParse(entries);
    if (error) reject(describeError(document, error, ["hooks", name]));
    return groups.flatMap(({ matcher = "", hooks }, group) =>
      hooks.flatMap((entry, index) => {
        const hook = readHook(document, ["hooks", name, group, "hooks", index], entry, { event, matcher });
        return typeof hook === "string" ? (reject(hook) ?? []) : { ...hook, ...file.scope };
      }),
    );
  });
}

/** Gives what is wrong, if it is no hook that can run. */
function readHook(
  document: Document,
  key: KeyPath,
  entry: unknown,
  of: Pick<Hook, "event" | "matcher">,
): Hook | string {
  if (isRecord(entry) && (entry.type ?? "command") !== "command") {
    return `${document.placeOf(key)}: Troupe runs only hooks of the type "command"`;
  }
  const { data, error } = HookHandler.safeParse(entry);
  if (error) return describeError(document, error, key);
  try {
    matchesName(of.matcher, "");
  } catch {
    return `${document.placeOf([...key.slice(0, -2), "matcher"])}: matcher: not a valid regular expression`;
  }
  const command = data.args ? [data.command, ...data.args].map(quoted).join(" ") : data.command;
  return { ...of, command, timeoutSeconds: data.timeout && Math.min(data.timeout, MAX_SECONDS), only: data.if };
}

/** One word for the shell, in which only the project's folder is filled in. */
const quoted = (word: string): string =>
  `'${word.replaceAll("'", "'\\''").replace(/\$\{?CLAUDE_PROJECT_DIR\}?/g, () => `'"$CLAUDE_PROJECT_DIR"'`)}'`;

/** Trust covers the scripts that the command names, and they are protected: to change one is to change the hook. */
async function isTrusted(dir: ProjectFolder, path: string, hook: Hook): Promise<boolean> {
  const words = hook.command
    .replace(/["']/g, "")
    .replace(/\$\{?CLAUDE_PROJECT_DIR\}?/g, ".")
    .split(/[\s;&|()]+/);
  const scripts = words
    .filter((word, index) => index === 0 || SCRIPT.test(word))
    .map((word) => resolve(dir.folder, word))
    .filter((script) => pathWithin(dir.folder, script) && existsSync(script) && statSync(script).isFile());
  dir.linkTargets.push(...scripts.flatMap((script) => [script, realpathSync.native(script)]));
  const hashes =
    dir.report.trusted && scripts.length > 0 ? await Promise.all(scripts.map((one) => hashFile(one))) : undefined;
  const { event, ...rest } = hook;
  return dir.report.grants("hook", path, `${event} hook`, { ...rest, scripts: hashes });
}
