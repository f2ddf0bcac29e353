import { existsSync } from "node:fs";
import { realpath, rm } from "node:fs/promises";
import { resolve } from "node:path";
import type { SavedRepository, Span } from "@troupe/protocol";
import type { Environment } from "../shell/start.ts";
import { type Applied, apply } from "./apply.ts";
import { currentBranch } from "./branch.ts";
import { changedPaths, changes, newFiles, patch, readFileOf } from "./changes.ts";
import { collect } from "./collect.ts";
import { adaptCopy } from "./copy/adapt.ts";
import { type CopyOptions, createCopy, removeCopy } from "./copy/copy.ts";
import { findOwnBase, type OwnBaseOptions } from "./copy/discards.ts";
import { type Filled, type FillOptions, fillCopy } from "./copy/fill.ts";
import { moveNestedRepositories } from "./copy/nested-repositories.ts";
import {
  type DisownOptions,
  disownIgnored,
  type OriginalsOptions,
  unsavedIgnored,
  withOriginals,
} from "./copy/own-ignored.ts";
import { restoreRepository, saveRepository } from "./copy/saved-repository.ts";
import { strandedRefs } from "./copy/stranded.ts";
import { readTranslation } from "./copy/translate.ts";
import { Database } from "./database.ts";
import type { FileChange } from "./file-change.ts";
import { type ExportOptions, exportFiles } from "./files.ts";
import { type WithoutHiddenOptions, withoutHidden } from "./hidden.ts";
import { type IgnoredChange, ignoredChanges, type WithIgnoredOptions, withIgnored } from "./ignored.ts";
import { filesWithMarkers, type Merged, type MergeOptions, merge } from "./merge.ts";
import { type AdoptOptions, adopt } from "./move.ts";
import { withMergedPermissions } from "./permissions.ts";
import { type PickOptions, pick } from "./pick.ts";
import { updatedSince } from "./recent-updates.ts";
import { type RebuildOptions, rebuild, refillEmptied } from "./repair.ts";
import { type ReplacedOptions, snapshotIgnored, withReplaced } from "./replaced.ts";
import { keepSynced } from "./sync.ts";
import { LIMITS, type Limits } from "./take/limits.ts";
import { type SnapshotOptions, snapshot } from "./take/snapshot.ts";
import { has, type PackOptions, pack, type UnpackOptions, unpack } from "./transfer.ts";

/** The snapshots of one workspace and its copies. A snapshot is a git tree id: equal files give equal ids. */
export interface SnapshotStore {
  snapshot(folder: string, options: SnapshotOptions): Promise<string>;
  /** What to restore in place of an old snapshot, so that files which it merely ignored are not deleted. */
  withIgnored(snapshot: string, options: WithIgnoredOptions): Promise<string>;
  /** A snapshot of the folder's ignored files that `besides` lacks, up to a limit. Undefined if there are none. */
  snapshotIgnored(folder: string, options: { owner: string; besides: string }): Promise<string | undefined>;
  /** The span with those files of such a snapshot that have been changed or deleted since. */
  withReplaced(span: Span, options: ReplacedOptions): Promise<Span>;
  /** What may leave this machine: the snapshot less the files that are hidden and that git does not track. */
  withoutHidden(snapshot: string, options: WithoutHiddenOptions): Promise<string>;

  /** Makes a working folder, whole or not at all. A copy that is already there is left as it is. */
  createCopy(options: CopyOptions): Promise<void>;
  removeCopy(folder: string): Promise<void>;
  /** The refs of a copy's repository that hold work which its files lack, and which would go with it. */
  strandedRefs(folder: string): Promise<string[]>;
  /** Stores what git has done in a copy: its commits, branches, stash and index. Undefined if it has done nothing. */
  saveRepository(folder: string, options: { owner: string }): Promise<SavedRepository | undefined>;
  restoreRepository(folder: string, snapshot: string): Promise<void>;
  /** A copy's base, less the uncommitted work in it that git commands there have discarded. */
  findOwnBase(folder: string, options: OwnBaseOptions): Promise<string>;
  /** The branch that a folder has checked out, or the commit if its HEAD is detached. */
  currentBranch(folder: string): Promise<string | undefined>;
  /** Gives a copy its parent's dependencies and other ignored files. One call at a time for each copy. */
  fillCopy(options: FillOptions): Promise<Filled>;

  /** A copy's base with the ignored files that its task has changed or moved, as the copy got them. */
  withOriginals(base: string, options: OriginalsOptions): Promise<string>;
  /** Notes that the ignored files which `setup` or `verify` has just written in a copy are not its task's. */
  disownIgnored(copy: string, options: DisownOptions): Promise<void>;
  /** The ignored files that a copy's task has written and that `head` lacks. With `moveTo`, they go there. */
  unsavedIgnored(copy: string, options: { head: string; moveTo?: string }): Promise<string[]>;
  /** Moves out of a copy each inner repository in which its task has committed, and gives their folders. */
  moveNestedRepositories(copy: string, options: { head: string; moveTo: string }): Promise<string[]>;
  /** The changes to files that git ignores and does not track, which belong in no commit. */
  ignoredChanges(a: string, b: string, among?: (change: IgnoredChange) => boolean): Promise<IgnoredChange[]>;

  /** A three-way merge that touches no folder. */
  merge(options: MergeOptions): Promise<Merged>;
  /** The snapshot with some of its files as another has them. */
  pick(snapshot: string, options: PickOptions): Promise<string>;
  /** The files that still have markers from a merge with the snapshot `parent`. */
  filesWithMarkers(snapshot: string, parent: string): Promise<string[]>;
  /** Changes the files that differ between two snapshots, all or none. After a crash, call it again. */
  apply(folder: string, snapshots: { from: string; to: string }): Promise<Applied>;
  /** The files of a workspace's snapshot that are just as an `apply` since that time, by any process, left them. */
  updatedSince(snapshot: string, sinceMs: number): Promise<string[]>;

  changes(a: string, b: string): Promise<FileChange[]>;
  /** The paths of `changes` alone, which cost next to nothing. */
  changedPaths(a: string, b: string): Promise<string[]>;
  /** The files that `b` adds, less those that it only moves. */
  newFiles(a: string, b: string): Promise<string[]>;
  /** For `git apply`. `prefix` goes before each path. */
  patch(a: string, b: string, prefix?: string): Promise<Buffer>;
  /** A file's bytes or a symlink's target; null if the snapshot has neither at that path. */
  read(snapshot: string, path: string): Promise<Buffer | null>;
  /** Writes those of these files and folders that the snapshot has below `to`, and returns the files' paths. */
  exportFiles(snapshot: string, options: ExportOptions): Promise<string[]>;

  /** Whether every file of the snapshot is here. */
  has(snapshot: string): Promise<boolean>;
  /** What another store needs to have `want`, given that it has `have`. */
  pack(options: PackOptions): Promise<Buffer>;
  /** Takes in a pack and keeps its snapshot, or throws a `PackError` if that does not make the snapshot whole. */
  unpack(pack: Buffer, options: UnpackOptions): Promise<void>;

  /** After the store has lost objects: a copy's files, and as much of their base as can be found again. */
  rebuild(options: RebuildOptions): Promise<{ base: string; head: string }>;
  /** Writes again the files of a copy that a power cut has emptied. */
  refillEmptied(folder: string, snapshot: string): Promise<void>;
  /** Takes over an owner's snapshots and copies from the store that the workspace had before it moved. */
  adopt(options: AdoptOptions): Promise<void>;

  /** Keeps a snapshot for one more owner. */
  keep(snapshot: string, options: { owner: string }): Promise<void>;
  drop(owner: string): Promise<void>;
  collect(options?: { graceMs?: number }): Promise<void>;
}

export interface StoreOptions {
  home: string;
  workspace: string;
  /** On a worker, the path that the workspace has on the user's machine. Links and paths in snapshots name that. */
  userPath?: string;
  env: Environment;
  limits?: Partial<Limits>;
}

/** Does nothing until the store is first used. */
export function openStore({ home, workspace, userPath, env, ...settings }: StoreOptions): SnapshotStore {
  const limits = { ...LIMITS, ...settings.limits };
  let opened: Promise<Database> | undefined;
  const open = () =>
    Database.open(home, workspace, env).catch((error) => {
      opened = undefined;
      throw error;
    });
  const using =
    <Args extends unknown[], Result>(operation: (db: Database, ...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      opened ??= open();
      return operation(await opened, ...args);
    };

  /** For an operation that gives out a snapshot's id, which a journal may then name. */
  const synced = <Options extends { owner: string }>(
    make: (db: Database, source: string, options: Options) => Promise<string>,
  ) =>
    using(async (db, source: string, options: Options) =>
      keepSynced(db, options.owner, await make(db, source, options)),
    );
  const take = synced((db, folder, options: SnapshotOptions) => snapshot(db, folder, options, limits));

  const createAdapted = async (db: Database, options: CopyOptions) => {
    const wasThere = existsSync(options.to);
    await createCopy(db, options);
    if (wasThere && readTranslation(db, await realpath(options.to))) return;
    await adaptCopy(db, { ...options, workspace: userPath ?? (await realpath(workspace).catch(() => workspace)) });
  };

  // A second call for a copy that is being made would take the first one's draft for what a crash left.
  const copying = new Map<string, Promise<void>>();
  const createOnce = (db: Database, options: CopyOptions) => {
    const to = resolve(options.to);
    const pending = copying.get(to) ?? createAdapted(db, options).finally(() => copying.delete(to));
    copying.set(to, pending);
    return pending;
  };

  return {
    snapshot: take,
    withIgnored: synced(withIgnored),
    snapshotIgnored: using(snapshotIgnored),
    withReplaced: using(withReplaced),
    withoutHidden: synced(withoutHidden),
    createCopy: using(createOnce),
    removeCopy: using(removeCopy),
    strandedRefs: using(strandedRefs),
    saveRepository: using(async (db, folder, options) => {
      const saved = await saveRepository(db, folder, options);
      if (saved) await keepSynced(db, options.owner, saved.snapshot);
      return saved;
    }),
    restoreRepository: using(restoreRepository),
    findOwnBase: synced(findOwnBase),
    currentBranch: using(currentBranch),
    merge: using(async (db, options) => {
      const merged = await merge(db, options);
      const snapshot = withMergedPermissions(db, merged.snapshot, options);
      return { ...merged, snapshot: await keepSynced(db, options.owner, snapshot) };
    }),
    withOriginals: using(async (db, base, options) => {
      const extended = await withOriginals(db, base, options);
      return extended === base ? base : keepSynced(db, options.owner, extended);
    }),
    disownIgnored: using(disownIgnored),
    unsavedIgnored: using(unsavedIgnored),
    moveNestedRepositories: using(moveNestedRepositories),
    ignoredChanges: using(async (db, a, b, among) =>
      ignoredChanges(db, await realpath(workspace).catch(() => workspace), [a, b], among),
    ),
    pick: synced(pick),
    fillCopy: using(fillCopy),
    filesWithMarkers: using(filesWithMarkers),
    apply: using(apply),
    updatedSince: using(updatedSince),
    changes: using(changes),
    changedPaths: using(changedPaths),
    newFiles: using(newFiles),
    patch: using(patch),
    read: using(readFileOf),
    exportFiles: using(exportFiles),
    has: using(has),
    pack: using((db, options) => pack(db, options, limits)),
    unpack: using(async (db, input, options) => {
      await unpack(db, input, options, limits);
      await keepSynced(db, options.owner, options.snapshot);
    }),
    rebuild: using(async (db, { owner, ...options }) => {
      const { base, head } = await rebuild(db, { owner, ...options }, (folder, include) =>
        take(folder, { owner, include }),
      );
      return { base: await keepSynced(db, owner, base), head };
    }),
    refillEmptied: using(refillEmptied),
    adopt: using(adopt),
    keep: using(async (db, snapshot, { owner }) => void (await keepSynced(db, owner, snapshot))),
    drop: using((db, owner) => rm(db.refsOf(owner), { recursive: true, force: true })),
    collect: using(collect),
  };
}
