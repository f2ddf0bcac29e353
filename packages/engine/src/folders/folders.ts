import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "@troupe/project";
import { type Folder, folderOwner, KeyedLock, parentIdOf, rootIdOf, type TreeState } from "@troupe/protocol";
import {
  openStore,
  reuseCopies,
  type SnapshotOptions,
  SnapshotRefusedError,
  type SnapshotStore,
} from "@troupe/workspace";
import { createHeartbeat, type Heartbeat } from "./heartbeat.ts";
import { ReadWriteLock } from "./read-write-lock.ts";

/** Where a tree's copies are, and its command output and scratch folders. */
export const treeFolder = (home: string, rootId: string): string => join(home, "tasks", rootId);

export const copyFolder = (home: string, taskId: string): string =>
  join(treeFolder(home, rootIdOf(taskId)), "copies", taskId);

interface FolderOptions {
  home: string;
  workspace: string;
  /** For a row on a worker, the path that the workspace has on the user's machine. */
  userPath?: string;
  env: Env;
  /** Those of the machines that the tree has run on. A path into a copy there means the same file here. */
  homes?: readonly string[];
}

/** The folders of one tree: the user's, and a copy for each child that has needed one. */
export class Folders {
  /** The folders that have been found unfit for a snapshot. */
  readonly refused = new Set<string>();
  /** By the id of a folder's owner: the right to merge into it, and to make or remove it. */
  readonly mergeLock = new KeyedLock<string>();
  readonly copyLock = new KeyedLock<string>();
  /** By a folder's path: the right to install its dependencies, or to copy them. */
  readonly dependencyLock = new ReadWriteLock();
  /** The owners of the copies that have their ignored files, and in which this run has run `setup`. */
  readonly ready = new Set<string>();
  readonly heartbeat: Heartbeat;
  /** By task: when its latest change began, in real time, as files have it. */
  readonly changeBegan = new Map<string, number>();
  readonly #state: TreeState;
  readonly #workspace: string;
  readonly home: string;
  readonly #otherHomes: readonly string[];
  readonly #storeOptions: Parameters<typeof openStore>[0];
  #store: SnapshotStore | undefined;
  #dropSpares: (() => Promise<void>) | undefined;

  constructor(state: TreeState, { home, workspace, userPath, env, homes = [] }: FolderOptions) {
    this.#storeOptions = { home, workspace, userPath, env };
    this.heartbeat = createHeartbeat(join(treeFolder(home, state.rootId), "heartbeat"));
    this.#state = state;
    this.#workspace = workspace;
    this.home = home;
    this.#otherHomes = homes.filter((other) => other !== home);
  }

  /** Opened on first use, since a tree that only reads never needs it. */
  get store(): SnapshotStore {
    this.#store ??= openStore(this.#storeOptions);
    return this.#store;
  }

  /** Where the task works, or will once it has its copy. */
  of(taskId: string): Folder {
    const { id, isolation, workspace } = folderOwner(this.#state, taskId);
    if (!isolation) return { root: this.#workspace, originals: [] };
    const parentId = parentIdOf(id);
    const above = parentId === undefined ? { root: this.#workspace, originals: [workspace] } : this.of(parentId);
    const elsewhere = this.#otherHomes.map((home) => copyFolder(home, id));
    return { root: copyFolder(this.home, id), originals: [above.root, ...above.originals, ...elsewhere] };
  }

  exists(taskId: string): boolean {
    const { isolation } = folderOwner(this.#state, taskId);
    return !isolation || (isolation.hasCopy && this.isThere(this.of(taskId).root));
  }

  /** Whether a crash has left a folder that the journal does not count as the task's copy. It holds no work. */
  hasStrayCopy(taskId: string): boolean {
    return folderOwner(this.#state, taskId).isolation?.hasCopy === false && this.isThere(this.of(taskId).root);
  }

  protected isThere(folder: string): boolean {
    return existsSync(folder);
  }

  /** Takes in whatever a file tool wrote, even if git ignores it. */
  snapshot(taskId: string, { include = [], alongside }: Omit<SnapshotOptions, "owner"> = {}): Promise<string> {
    const { rootId: owner, written } = this.#state;
    return this.store.snapshot(this.of(taskId).root, { owner, include: [...written, ...include], alongside });
  }

  /** Gives the refusal, where the folder is one that cannot be snapshotted. */
  trySnapshot(taskId: string, options?: Omit<SnapshotOptions, "owner">): Promise<string | SnapshotRefusedError> {
    return this.snapshot(taskId, options).catch((error) => {
      if (error instanceof SnapshotRefusedError) return error;
      throw error;
    });
  }

  /** From now until `idle`, a copy that is removed leaves its ignored folders to the next one. */
  reuseCopies(): void {
    this.#dropSpares ??= reuseCopies(this.home);
  }

  async idle(): Promise<void> {
    await Promise.all([this.mergeLock.idle(), this.copyLock.idle()]);
    const dropSpares = this.#dropSpares;
    this.#dropSpares = undefined;
    await dropSpares?.();
  }
}
