import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, readdir, realpath, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "@troupe/protocol";
import type { Environment } from "../shell/start.ts";
import { createGit, type Git, type GitOptions } from "./git.ts";
import { createMemory } from "./memory.ts";
import { hasCode, statOf, unlessMissing } from "./paths.ts";

const CONFIG = `[core]
repositoryformatversion = 0
bare = true
filemode = true
symlinks = true
protectNTFS = ${process.platform === "win32"}
precomposeUnicode = true
attributesFile = /dev/null
compression = 1
bigFileThreshold = 2g
[checkout]
workers = 0
[merge]
directoryRenames = false
`;

/** Outranks every `.gitattributes`, so that bytes go in and come out as they are. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff !merge !conflict-marker-size\n";

/**
 * The bare repository behind a store. Git takes no lock in it that another process could need: every operation has an
 * index of its own, and shared files are replaced by a rename. So a killed process never blocks the next.
 */
export class Database {
  readonly path: string;
  readonly home: string;
  readonly env: Environment;
  readonly run: Git;
  readonly memory = createMemory();

  private constructor(path: string, home: string, env: Environment) {
    this.path = path;
    this.home = home;
    this.env = env;
    this.run = createGit(env);
  }

  static async open(home: string, workspace: string, env: Environment): Promise<Database> {
    // A workspace that is gone still has snapshots to show and to drop.
    return Database.at(home, await realpath(workspace).catch(() => resolve(workspace)), env);
  }

  /** The store of the workspace that has, or once had, this real path. */
  static async at(home: string, workspace: string, env: Environment): Promise<Database> {
    await mkdir(join(home, "snapshots"), { recursive: true, mode: 0o700 });
    const realHome = await realpath(home);
    const path = join(realHome, "snapshots", keyOf(workspace));
    if (!existsSync(path)) await create(path);
    return new Database(path, realHome, env);
  }

  /** Every store under a home, also those of workspaces that no task names any more. */
  static async all(home: string, env: Environment): Promise<Database[]> {
    const realHome = await realpath(home);
    const names = (await unlessMissing(readdir(join(realHome, "snapshots")))) ?? [];
    return names
      .filter((name) => /^[0-9a-f]+$/.test(name))
      .map((name) => new Database(join(realHome, "snapshots", name), realHome, env));
  }

  git(args: string[], options: Partial<GitOptions> = {}): Promise<Buffer> {
    return this.run(args, { cwd: this.path, ...options, env: { GIT_DIR: this.path, ...options.env } });
  }

  /** Lends an empty folder. What a crash leaves of it goes with the next collection. */
  async withScratch<T>(use: (scratch: string) => Promise<T>): Promise<T> {
    const scratch = await mkdtemp(join(this.path, "scratch", "work-"));
    try {
      return await use(scratch);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** Whole or not at all. */
  write(path: string, content: string | Buffer, { sync = false } = {}): void {
    const draft = join(this.path, "scratch", randomUUID());
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(draft, content, { flush: sync });
      renameSync(draft, path);
    } catch (cause) {
      rmSync(draft, { force: true });
      throw new Error(`Could not write to the store ${this.path}: ${messageOf(cause)}`, { cause });
    }
  }

  /** Keeps a snapshot alive until its owner is dropped. */
  keep(owner: string, snapshot: string): string {
    const ref = this.refOf(owner, snapshot);
    if (!statOf(ref)?.size) this.write(ref, `${snapshot}\n`);
    return snapshot;
  }

  refOf(owner: string, snapshot: string): string {
    return join(this.refsOf(owner), snapshot);
  }

  refsOf(owner: string): string {
    return join(this.path, "refs", "owners", keyOf(owner));
  }

  /** The index of a large folder's last snapshot: only a cache of which files need no reading. */
  indexOf(folder: string): string {
    return join(this.path, "indexes", keyOf(folder));
  }
}

export const keyOf = (name: string): string => createHash("sha256").update(name).digest("hex").slice(0, 20);

export async function layOutRepository(path: string, { sync = false } = {}): Promise<void> {
  await Promise.all(["objects", "refs/heads", "info"].map((name) => mkdir(join(path, name), { recursive: true })));
  await writeFile(join(path, "HEAD"), "ref: refs/heads/unused\n", { flush: sync });
  await writeFile(join(path, "config"), CONFIG, { flush: sync });
  await writeFile(join(path, "info", "attributes"), ATTRIBUTES, { flush: sync });
}

async function create(path: string): Promise<void> {
  const draft = await mkdtemp(`${path}.partial-`);
  try {
    await layOutRepository(draft, { sync: true });
    await Promise.all(["scratch", "indexes", "copies"].map((name) => mkdir(join(draft, name))));
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    const madeByAnother = hasCode(error, "ENOTEMPTY", "EEXIST");
    if (!madeByAnother) throw error;
  }
}
