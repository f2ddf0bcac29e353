import type { SharedServices } from "@troupe/engine";
import type { Lease } from "@troupe/protocol";
import type { ZodType } from "zod";
import type { BatchBackend, ProjectLoader } from "../backend.ts";
import type { Ledger } from "../ledger.ts";
import type { BatchRecord } from "../record.ts";
import type { RowSpec } from "../row.ts";
import type { BatchSummary } from "../summary.ts";

/** All that one run of a batch works with. By now its options are checked, its record is stored and its lock is held. */
export interface BatchContext {
  services: SharedServices;
  backend: BatchBackend;
  ledger: Ledger;
  lock: Lease;
  record: BatchRecord;
  /** The table, unless this is a retry. */
  specs: RowSpec[] | undefined;
  /** What the user should know about the table. */
  warning?: string;
  loadWorkspaceProject: ProjectLoader | undefined;
  resultType?: ZodType;
  detach: boolean;
  /** `apply` and `undo` start no row that has not succeeded. */
  action: "run" | "apply" | "undo";
  /** The ids of the rows that this run is about, unless it is about all. */
  chosen?: ReadonlySet<string>;
  /** The only rows that it starts, though it is about all. */
  startsOnly?: ReadonlySet<string>;
  /** The rows that had succeeded before an answer began this run. It delivers one only under a row that needs it. */
  doneBefore?: ReadonlySet<string>;
  /** How it stood before this run. */
  summary: BatchSummary;
}
