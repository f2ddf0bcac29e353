import type { Observable } from "rxjs";
import type { CallKind, ClearedCall, HostCall, HostCommand, Outcome, Plan } from "./calls.ts";
import type { Command } from "./commands.ts";
import type { Call } from "./conversation.ts";
import type { CommandResult } from "./delivery.ts";
import type { JournalEvent } from "./events.ts";
import type { Mode } from "./mode.ts";
import type { ModelChoice, ToolSpec } from "./model.ts";
import type { Summary } from "./summary.ts";

export interface Clock {
  now(): number;
  setTimeout(callback: () => void, ms: number): unknown;
  clearTimeout(timer: unknown): void;
}

export interface TreeRecord {
  rootId: string;
  /** A live process holds its lease. */
  held: boolean;
  /** What its last owner left on release; absent while it is held, and after a crash. */
  summary?: Summary;
}

export interface InboxEntry {
  /** Grows with each command of a tree. */
  seq: number;
  command: Command;
}

/** The right to append to one tree. It is lost when its holder dies, and then someone else may take it. */
export interface Lease {
  /**
   * Stores all of the events or none, and rejects once the lease is lost. They survive the death of this process;
   * with `sync`, they and all before them survive a power cut too. Each `seq` must follow the last one stored.
   */
  append(events: readonly JournalEvent[], options: { sync: boolean }): Promise<void>;
  /** The commands posted after `seq`, in order, then each new one as it comes. Completes on release. */
  inbox(seq: number): Observable<InboxEntry>;
  release(summary?: Summary): Promise<void>;
}

export interface Journal {
  /** Starts a tree. Rejects with a `UsageError` if the id is taken. */
  create(rootId: string): Promise<Lease>;
  /** Rejects with a `UsageError` if there is no such tree, or a live process is running it. */
  acquire(rootId: string): Promise<Lease>;
  /**
   * The events after `seq`, in order. Rejects with a `UsageError` if there is no such tree.
   * With `forFold`, it may leave out events that are only for display.
   */
  read(rootId: string, seq?: number, options?: { forFold?: boolean }): Promise<JournalEvent[]>;
  find(rootId: string): Promise<TreeRecord | undefined>;
  /** Newest first. A tree is listed from its first event on; if its lease ends before that, it never existed. */
  list(): Promise<TreeRecord[]>;
  /** Leaves a command for the tree's owner, present or future. Gives its `seq`. */
  post(rootId: string, command: Command): Promise<number>;
  /** The commands posted after `seq`, in order. */
  commands(rootId: string, seq: number): Promise<InboxEntry[]>;
  /** Deletes a tree and frees its id. Rejects as `acquire` does. */
  remove(rootId: string): Promise<void>;
  /** Releases the leases that are still held. */
  close(): Promise<void>;
}

export type HostEvent = { type: "output"; text: string } | { type: "outcome"; outcome: Outcome };

export interface BackgroundCommand {
  /** What `read_command_output` takes. */
  artifactId: string;
  command: string;
}

/** Where calls run: in this process, or on a worker. A failing tool is an outcome, never a rejection. */
export interface ToolHost {
  /** The tools that a mode is offered, in a stable order. The model may prefer one editing tool to another. */
  specs(mode: Mode, model: ModelChoice): ToolSpec[];
  /** The call with its unambiguous slips put right. A task journals, shows and runs only mended calls. */
  mend(call: Call): Call;
  /** An unknown tool counts as a read: its refusal changes nothing. */
  kindOf(tool: string): CallKind;
  /** Whether the tool needs the task's files. A child that calls no such tool needs no copy of them. */
  usesFolder(tool: string): boolean;
  /** Whether it is one of the tools that edit files. */
  editsFiles(tool: string): boolean;
  /** Whether the tool starts a foreground process, of which only so many run at once. */
  startsProcess(tool: string): boolean;
  /** The files and folders that the call names, or `undefined` if it runs a program, which may use any. */
  pathsOf(call: Call): readonly string[] | undefined;
  plan(call: HostCall): Promise<Plan>;
  /** Ends with one outcome, even after `signal` aborts it; by then its processes are gone. */
  run(call: ClearedCall, signal: AbortSignal): Observable<HostEvent>;
  /** For a change with an intent and no result: what became of it, or `undefined` if it is safe to run afresh. */
  recover(call: ClearedCall): Promise<Outcome | undefined>;
  /** Runs to its end, or by default for ten minutes. Nothing of it is left running. */
  runCommand(command: HostCommand, signal: AbortSignal): Promise<CommandResult>;
  background(taskId: string): Promise<BackgroundCommand[]>;
  /** Ends what the task left running, and resolves when it is gone. */
  release(taskId: string): Promise<void>;
}

/** What a person's editor shows. Paths are absolute, and the runtime leaves out those that a task may not see. */
export interface EditorView {
  tabs: readonly { path: string; active: boolean; unsaved: boolean }[];
  /** Lines count from 1. */
  problems: readonly { path: string; line: number; severity: "error" | "warning"; message: string }[];
  /** The files that the person has saved, each with its date just afterwards. Such a change is no command's work. */
  saved?: readonly { path: string; mtimeMs: number }[];
}
