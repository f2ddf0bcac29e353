import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { UsageError } from "@troupe/protocol";
import type { Masker } from "../masker.ts";
import type { Environment } from "../shell/start.ts";
import { Database } from "../snapshots/database.ts";
import { GitError, line } from "../snapshots/git.ts";
import { type RawPath, toRaw } from "../snapshots/paths.ts";
import { findRepository } from "../snapshots/repository.ts";

interface ProgramOptions {
  cwd?: string;
  env?: Environment;
  input?: Buffer | string;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  allow?: number[];
  /** Git settings, as `name=value`. */
  config?: string[];
}

/** The repository that a workspace is in. Git runs there with the user's own settings, identity and credentials. */
export interface UserRepository {
  db: Database;
  workspace: string;
  top: string;
  /** The workspace's path below `top`, with a slash at its end; empty at the top. */
  prefix: RawPath;
  gitDir: string;
  /** What all its worktrees share: objects, refs and settings. */
  commonDir: string;
  objectFormat: string;
  /** Knows the secrets that must not be pushed. */
  masker: Masker;
  /** Runs no hook. */
  git(args: string[], options?: ProgramOptions): Promise<Buffer>;
  /** For what leaves this machine, which can take long and so can be stopped. No shell reads the arguments. */
  runRemote(program: "git" | "gh", args: string[], input?: string): Promise<string>;
}

export interface RepositoryOptions {
  home: string;
  workspace: string;
  env: Environment;
  masker: Masker;
  signal?: AbortSignal;
}

/** Set when Troupe is started by a git hook. They would send git to another repository or index. */
const LOCATIONS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;
const UNATTENDED = { GIT_TERMINAL_PROMPT: "0", GH_PROMPT_DISABLED: "1", GH_FORCE_TTY: undefined, CLICOLOR_FORCE: "0" };
const PLUMBING = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
];

function run(program: string, args: string[], options: ProgramOptions & { signal?: AbortSignal }): Promise<Buffer> {
  const { cwd, env, signal, input, allow = [], config = [] } = options;
  const words = [...config.flatMap((setting) => ["-c", setting]), ...args];
  return new Promise((resolve, reject) => {
    const settings = { cwd, env, signal, encoding: "buffer", maxBuffer: Infinity } as const;
    const child = execFile(program, words, settings, (error, stdout, stderr) => {
      if (!error || allow.includes(Number(error.code))) return resolve(stdout);
      const isMissing = error.code === "ENOENT";
      const why = isMissing ? `${program} is not installed, or not on the PATH.` : line(stderr) || error.message;
      reject(new GitError(`${program} ${args[0]} failed: ${why}`, { cause: error }));
    });
    // A program that stops reading says why with its exit.
    child.stdin?.on("error", () => {}).end(input);
  });
}

export async function openUserRepository(options: RepositoryOptions): Promise<UserRepository> {
  const { home, masker, signal } = options;
  const db = await Database.open(home, options.workspace, options.env);
  const workspace = await realpath(options.workspace);
  const found = await findRepository(db, workspace);
  if (!found) throw new UsageError(`A branch needs a git repository, and ${workspace} is not in one.`);

  const { top } = found;
  const inherited = Object.entries(options.env).filter(([name]) => !LOCATIONS.test(name));
  const env = { ...Object.fromEntries(inherited), ...UNATTENDED };
  const git: UserRepository["git"] = (args, { config = [], ...more } = {}) =>
    run("git", args, { cwd: top, ...more, config: [...PLUMBING, ...config], env: { ...env, ...more.env } });
  const facts = ["--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format"];
  const [gitDir = "", commonDir = "", objectFormat = ""] = line(await git(["rev-parse", ...facts])).split("\n");
  return {
    ...{ db, workspace, top, gitDir, commonDir, objectFormat, masker, git },
    prefix: found.prefix && `${toRaw(found.prefix)}/`,
    runRemote: (program, args, input) => run(program, args, { cwd: top, env, input, signal }).then(line),
  };
}

/** The id that a name such as `HEAD` has, if any. */
export const resolveName = async ({ git }: UserRepository, name: string): Promise<string | undefined> =>
  line(await git(["rev-parse", "--quiet", "--verify", name], { allow: [1] })) || undefined;

export const isAncestor = async ({ git }: UserRepository, commit: string, of: string): Promise<boolean> =>
  line(await git(["rev-list", "--max-count=1", commit, `^${of}`, "--"])) === "";
