import type { Project } from "@troupe/project";
import type { Journal } from "@troupe/protocol";
import type { SnapshotStore } from "@troupe/workspace";
import type { ZodType } from "zod";
import type { Fleet } from "./api.ts";
import type { Ledger } from "./ledger.ts";
import type { StoredRow } from "./row.ts";
import type { BatchStore } from "./store.ts";

/** Under this name the stores keep a batch's own snapshots. No task can have it as its id. */
export const ownerOf = (batchId: string): string => `batch ${batchId}`;

export const batchIdOf = (owner: string | undefined): string | undefined => /^batch (.+)/.exec(owner ?? "")?.[1];

/** A workspace's project, read once for a whole run. */
export type ProjectLoader = (workspace: string) => Promise<Project>;

export interface Dispatch {
  ledger: Ledger;
  /** One that needs others starts once they have succeeded. */
  rowIds: string[];
  /** Absent where the workspaces are on another machine. */
  loadWorkspaceProject: ProjectLoader | undefined;
  /** The zod type that the rows' schema was given as, if this process has it. */
  resultType?: ZodType;
  warn(message: string): void;
}

/** Runs the rows of one run of a batch: in this process, or on workers. */
export interface RowRunner {
  /** Resolves when no row runs and none may start. */
  done(): Promise<void>;
  /** No more rows start. */
  hold(): void;
  interrupt(): void;
}

/** Where batches are kept and their rows run: in this process, or in Redis and on its workers. */
export interface BatchBackend {
  remote: boolean;
  store: BatchStore;
  journal: Journal;
  dispatch(dispatch: Dispatch): Promise<RowRunner>;
  /** Has the run that is under way take a row up again, ahead of the others. False if it no longer starts rows. */
  wake(ledger: Ledger, rowId: string): Promise<boolean>;
  /** Whether rows are under way, or about to be, that need no coordinator. */
  isBusy(batchId: string): Promise<boolean>;
  /** Takes back the rows that have not started. */
  withdraw(batchId: string): Promise<void>;
  /** This machine's store for the row's workspace, once it holds the row's snapshots. */
  fetchSnapshots(row: Pick<StoredRow, "workspace" | "taskId" | "base" | "ownBase" | "head">): Promise<SnapshotStore>;
  /** Makes a snapshot of this machine known to those that run the rows. */
  publish?(ledger: Ledger, workspace: string, snapshot: string): Promise<void>;
  fleet?(): Promise<Fleet>;
  close(): Promise<void>;
}
