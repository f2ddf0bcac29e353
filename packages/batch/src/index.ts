export type {
  ApplyOptions,
  BatchEvent,
  Batches,
  BatchOptions,
  BatchRun,
  BatchRunOptions,
  BatchStatus,
  Fleet,
  RowChoice,
  RowFilter,
  RowRef,
} from "./api.ts";
export { type BatchBackend, type Dispatch, ownerOf } from "./backend.ts";
export { openBatches } from "./batches.ts";
export { setUpCopy } from "./commands.ts";
export { Ledger } from "./ledger.ts";
export { localBackend } from "./local-backend.ts";
export { isReady, readyAfter } from "./needs.ts";
export { runOptionsOf } from "./options.ts";
export { jobOf } from "./plan.ts";
export type { BatchMove } from "./record.ts";
export { isLive, lockBatch } from "./records.ts";
export { patchPathOf, problemOf, verdictOf } from "./report/words.ts";
export { categoryOf, type Row, RowCategory, type RowSpec } from "./row.ts";
export { Claim } from "./rows/claim.ts";
export { type RowEnvironment, runRow } from "./rows/run-row.ts";
export { openSqliteStore } from "./sqlite-store.ts";
export type { BatchStore } from "./store.ts";
export type { BatchSummary } from "./summary.ts";
export { commandOf } from "./template.ts";
