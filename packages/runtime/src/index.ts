export type {
  ApplyOptions,
  BatchEvent,
  Batches,
  BatchMove,
  BatchOptions,
  BatchRun,
  BatchRunOptions,
  BatchStatus,
  BatchSummary,
  Fleet,
  Row,
  RowChoice,
  RowFilter,
  RowRef,
  RowSpec,
} from "@troupe/batch";
export type {
  CheckpointInfo,
  CompactOptions,
  Diff,
  ForkOptions,
  GcItem,
  GcOptions,
  GivenMcpServer,
  Removal,
  RemoveOptions,
  Restored,
  RestoreOptions,
  ResultSchema,
  ResumeOptions,
  Run,
  RunOptions,
  Servers,
  ShellOptions,
  ShipOptions,
  ShipResult,
  StartOptions,
} from "@troupe/engine";
export {
  type Chunk,
  type Command,
  type CommandRun,
  type Draft,
  type EditorView,
  type Image,
  type JournalEvent,
  type ModelRequest,
  type Provider,
  type ShellResult,
  ShipConflictError,
  type Summary,
  type TroupeEvent,
  UsageError,
  type WorkflowReport,
} from "@troupe/protocol";
export { defineTool, type ToolDefinition, type ToolRun, toImage } from "@troupe/tools";
export type { Server } from "@troupe/workspace";
export type { Found, Runtime, RuntimeOptions } from "./api.ts";
export { createRuntime } from "./create.ts";
export type { Frame, Session, SessionOptions } from "./session/api.ts";
export type { AgentStepOptions, Steps, WorkflowOptions, Workflows } from "./workflows/api.ts";
