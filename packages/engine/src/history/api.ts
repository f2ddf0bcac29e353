import type { WireRequest } from "@troupe/protocol";
import type { FileChange } from "@troupe/workspace";

export interface Diff {
  taskId: string;
  files: FileChange[];
  /** Those of `files` that git ignores. They are delivered, but belong in no commit. */
  ignored: string[];
  /** For `git apply`, in the files' own encoding. Of the ignored files, it has only those that a file tool wrote. */
  patch: Uint8Array;
  /** The files in which the patch has the markers of a conflict that the task has not resolved. */
  markers: string[];
}

export interface CheckpointInfo {
  /** 0 is the state before the task; any other is the state after a change. */
  number: number;
  seq: number;
  at: number;
  /** The task that made the change: this one, or one below it. */
  taskId: string;
  label: string;
  files: FileChange[];
}

export interface RestoreOptions {
  /** A checkpoint's number; 0 by default. */
  to?: number;
  /** In place of `to`: the moment just after this event of the journal. */
  seq?: number;
  /** Take a root task's conversation back too. */
  conversation?: boolean;
  /** Only these files, named from the workspace as `diff` lists them. */
  paths?: string[];
  /** Where someone else has since changed the same lines, take the old version of the file. */
  force?: boolean;
}

export interface Restored {
  taskId: string;
  /** What changed in the workspace. */
  files: FileChange[];
  /** The files that were left as they are, because someone else has since changed the same lines. */
  conflicts: string[];
  /** The files that changed during the task's calls but were left, as someone else's work or as their only copy. */
  left?: string[];
  /** Those of `files` that changed while a command ran. A person's edit of that time has been reverted too. */
  duringCommands?: string[];
  /** The arguments of the restore that undoes this one. Absent if nothing changed. */
  undo?: { taskId: string } & Omit<RestoreOptions, "force">;
}

export interface GcOptions {
  /** Also remove these root tasks. */
  taskIds?: string[];
  /** Also remove the root tasks that have been idle for longer than this. */
  olderThanMs?: number;
  /** Remove them even if they have unmerged work, unless some of it is still in a copy. */
  force?: boolean;
  /** Only tell what would be done. */
  dryRun?: boolean;
}

export interface GcItem {
  /** The last three are found in a Redis. */
  kind: "task" | "copy" | "folder" | "batch" | "run" | "queue";
  /** An id, or a path. */
  name: string;
  outcome: "removed" | "kept" | "failed";
  reason: string;
}

export interface RemoveOptions {
  /** Remove it even if work would be lost. */
  force?: boolean;
  /** Only tell what would be lost. */
  dryRun?: boolean;
}

/** Without `force`, nothing is removed unless both lists are empty. */
export interface Removal {
  removed: boolean;
  /** The ids of those whose work was never merged. */
  unmerged: string[];
  /** The paths of ignored files that were kept, and never delivered. */
  ignored: string[];
}

export interface CompactOptions {
  /** What the summary should take special care to keep. */
  focus?: string;
  /** As for a run: lets the project's own hooks run. */
  trust?: boolean;
  /** Gives up, and leaves the conversation as it is. */
  signal?: AbortSignal;
}

/** What a task did, and how to undo what it did to files. */
export interface History {
  /**
   * All that the task has changed, merged or not, without anyone else's edits; or only one checkpoint's change.
   * With `relative`, the patch's paths start at the workspace, and not at the top of its repository.
   * With `withIgnored`, it has every ignored file too, as a review needs.
   * With `standing`, a subtask's leaves out the work that a restore has taken back.
   */
  diff(
    taskId: string,
    options?: { at?: number; relative?: boolean; withIgnored?: boolean; standing?: boolean },
  ): Promise<Diff>;
  checkpoints(taskId: string): Promise<CheckpointInfo[]>;
  /** Leaves the workspace with the work that the task had done at a checkpoint, and keeps everyone else's. */
  restore(taskId: string, options?: RestoreOptions): Promise<Restored>;
  /** Removes one root task that is not running, with its subtasks, history and checkpoints. Its workspace stays as it is. */
  remove(taskId: string, options?: RemoveOptions): Promise<Removal>;
  /** Has the model sum up all but the first message and the last reply of a task whose tree is not running. */
  compact(taskId: string, options?: CompactOptions): Promise<void>;
  /** What the `request.sent` event with this sequence number put on the wire, without any secret. */
  wireRequest(taskId: string, seq: number): Promise<WireRequest>;
  /** Clears what crashes left behind, and old tasks if asked. It never touches a task that is running. */
  gc(options?: GcOptions): Promise<GcItem[]>;
}
