import { execFile } from "node:child_process";
import { devNull } from "node:os";
import type { Env } from "@troupe/project";
import { findProgram } from "@troupe/workspace";

/** Runs git and gives its output, or the first megabyte of it. It rejects with git's own complaint. */
type Git = (...args: string[]) => Promise<string>;

export interface Repository {
  git: Git;
  /** For output that holds the content of files, which need not be UTF-8. */
  gitBytes(...args: string[]): Promise<Buffer>;
  /** The path from the top of the repository to the folder that was opened: empty, or ending in `/`. */
  prefix: string;
}

const MAX_OUTPUT_BYTES = 1024 * 1024;

/** Settings through which a repository could have a mere look at it start a program, or write to its index. */
const DISARMED = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", devNull],
  ["log.showSignature", "false"],
  ["diff.autoRefreshIndex", "false"],
  ["core.quotePath", "false"],
];

/** Opens the repository around `folder` for reading, in such a way that its config can start no program. */
export async function openRepository(folder: string, env: Env, signal: AbortSignal): Promise<Repository> {
  const program = findProgram(process.platform === "win32" ? "git.exe" : "git", env);
  if (!program) throw new Error("git is not installed");
  const runWith = (config: readonly string[][], args: string[]) =>
    run(program, args, { cwd: folder, env: gitEnvironment(env, config), signal });

  const git: Git = (...args) => runWith(DISARMED, args).then(String);
  const [place, keys] = await Promise.all([
    git("rev-parse", "--is-inside-work-tree", "--show-prefix"),
    git("config", "--list", "--name-only", "-z"),
  ]);
  const [inside, prefix = ""] = place.split("\n");
  if (inside !== "true") throw new Error("the workspace is not in a git work tree");
  if (Buffer.byteLength(keys) >= MAX_OUTPUT_BYTES) throw new Error("the repository's config is too large");
  // Filters run whenever git compares a file, and have no switch: each must be blanked by name.
  const filters = keys.split("\0").filter((key) => key.startsWith("filter."));
  const gitBytes = (...args: string[]) => runWith([...DISARMED, ...filters.map((key) => [key, ""])], args);
  return { git: (...args) => gitBytes(...args).then(String), gitBytes, prefix };
}

function gitEnvironment(env: Env, config: readonly string[][]): Env {
  const inherited = Object.entries(env).filter(([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/.test(name));
  const overrides = config.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...Object.fromEntries([...inherited, ...overrides]),
    GIT_CONFIG_COUNT: String(config.length),
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    // A partial clone would fetch what it lacks, through a program that its config names.
    GIT_NO_LAZY_FETCH: "1",
    GIT_ALLOW_PROTOCOL: "",
  };
}

const run = (program: string, args: string[], options: { cwd: string; env: Env; signal: AbortSignal }) =>
  new Promise<Buffer>((resolve, reject) => {
    execFile(
      program,
      args,
      { ...options, encoding: "buffer", maxBuffer: MAX_OUTPUT_BYTES },
      (error, stdout, stderr) => {
        if (error && !error.message.startsWith("stdout maxBuffer"))
          reject(new Error(String(stderr).trim() || error.message));
        else resolve(stdout);
      },
    );
  });
