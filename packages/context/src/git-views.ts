import type { Env } from "@troupe/project";
import { decodeText, loadEncoding, pathMatcher } from "@troupe/workspace";
import { openRepository, type Repository } from "./git.ts";
import { escapeLineBreaks } from "./text.ts";

export interface GitOptions {
  env: Env;
  /** In gitignore syntax: paths that are neither shown nor named. */
  ignore: string;
  /** The project's. */
  encoding?: string;
  signal?: AbortSignal;
}

const MAX_FILES = 200;
const BRIEF_STATUS_FILES = 20;
const BRIEF_STATUS_MS = 1000;
const MENTION_MS = 30_000;

const PLAIN_DIFF = [
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-renames",
  "--relative",
  // A submodule has a config of its own, so git must not look inside one.
  "--ignore-submodules=dirty",
  "--submodule=short",
];

/** The branch and the first changed files; `undefined` outside a repository, or if git takes over a second. */
export const gitStatus = (root: string, options: GitOptions): Promise<string | undefined> =>
  open(root, options, BRIEF_STATUS_MS)
    .then((repository) => status(repository, options.ignore, "normal", BRIEF_STATUS_FILES))
    .catch(() => undefined);

/** What is not committed: the status, then the diff of tracked files. */
export async function gitChanges(root: string, options: GitOptions): Promise<string> {
  const repository = await open(root, options, MENTION_MS);
  const { git } = repository;
  const base = await git("rev-parse", "--verify", "HEAD").catch(() => git("hash-object", "-t", "tree", "/dev/null"));
  const diff = await visibleDiff(repository, options, ["diff", ...PLAIN_DIFF, base.trim()]);
  return `${await status(repository, options.ignore, "all", MAX_FILES)}\n\n${diff}`.trim();
}

/** A commit's message and diff; for a merge, the diff against its first parent. */
export async function gitCommit(root: string, hash: string, options: GitOptions): Promise<string> {
  const repository = await open(root, options, MENTION_MS);
  const commit = await repository.git("rev-parse", "--verify", `${hash}^{commit}`).then(
    (output) => output.trim(),
    () => Promise.reject(new Error("there is no such commit")),
  );
  const header = await repository.git("show", "--no-patch", "--format=commit %H%nAuthor: %an%nDate: %aI%n%n%B", commit);
  const show = ["show", "--format=", "--diff-merges=first-parent", ...PLAIN_DIFF, commit];
  return `${header.trim()}\n\n${await visibleDiff(repository, options, show)}`.trim();
}

const open = (root: string, { env, signal }: GitOptions, ms: number) =>
  openRepository(root, env, AbortSignal.any([AbortSignal.timeout(ms), ...(signal ? [signal] : [])]));

/** The last piece is empty, or else cut short. */
const records = (output: string): string[] => output.split("\0").slice(0, -1);

async function status({ git, prefix }: Repository, ignore: string, untracked: string, limit: number): Promise<string> {
  const flags = ["--porcelain", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=dirty"];
  const [branch = "", ...entries] = records(await git("status", ...flags, `--untracked-files=${untracked}`, "--", "."));
  const isIgnored = pathMatcher(ignore);
  const lines = entries.flatMap((entry) => {
    const path = entry.slice("XY ".length + prefix.length) || "./";
    return isIgnored(path) ? [] : `${entry.slice(0, 2)} ${escapeLineBreaks(path)}`;
  });
  return [branch, ...lines.slice(0, limit), ...andMore(lines.length - limit)].join("\n");
}

async function visibleDiff(
  { git, gitBytes }: Repository,
  { ignore, encoding }: GitOptions,
  command: string[],
): Promise<string> {
  const isIgnored = pathMatcher(ignore);
  const changed = records(await git(...command, "--name-only", "-z"));
  const hidden = changed.filter(isIgnored);
  const visible = changed.filter((path) => !isIgnored(path));
  // A file that became a folder would, as a pathspec, bring in everything under it.
  const paths = visible.slice(0, MAX_FILES).filter((path) => !hidden.some((other) => other.startsWith(`${path}/`)));
  const diff = paths.length > 0 ? await diffText(await gitBytes(...command, "--", ...paths), encoding) : "";
  return [diff.trimEnd(), ...andMore(visible.length - paths.length)].join("\n");
}

/** Decodes hunk by hunk, as the files may differ in their encoding, and their names are UTF-8. */
async function diffText(diff: Buffer, encoding: string | undefined): Promise<string> {
  const project = await loadEncoding(encoding);
  const parts = diff.toString("latin1").split(/^(?=@@ |diff --git )/m);
  const texts = parts.map((part) => {
    const bytes = Buffer.from(part, "latin1");
    const decoded = decodeText(bytes, project);
    return decoded?.encoding ? decoded.text : `${bytes}[This hunk is not UTF-8, and its encoding is unknown.]\n`;
  });
  return texts.join("");
}

const andMore = (count: number): string[] => (count > 0 ? [`…and ${count} more files`] : []);
