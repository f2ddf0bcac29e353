export type {
  EngineOptions,
  ForkOptions,
  ResumeOptions,
  Run,
  RunOptions,
  Servers,
  ShellOptions,
  ShipOptions,
  ShipResult,
  StartOptions,
  Tasks,
  WorkflowStart,
} from "./api.ts";
export { isPlanned } from "./children/spawn.ts";
export { switchNotice } from "./delivery/branch.ts";
export { type MergeTarget, mergeInto } from "./delivery/merge-into.ts";
export { checkedSchema, isRefined, jsonSchemaOf, ResultSchema } from "./delivery/schema.ts";
export { copiesOf, ignoredNotice } from "./delivery/ship.ts";
export { createEngine, type Engine, type Ports } from "./engine.ts";
export { copyFolder, Folders, treeFolder } from "./folders/folders.ts";
export { type InstallTarget, runSetup, setupNotice, tooLargeNotice, updateDependencies } from "./folders/install.ts";
export { keepClashing, keepUnsaved, listKept, namesOf } from "./folders/kept.ts";
export { hasMoved } from "./folders/moved.ts";
export { patchPrefix } from "./folders/patch-prefix.ts";
export { receiveRepository, takeRepository } from "./folders/repositories.ts";
export { blockedIn, updateFolder } from "./folders/updates.ts";
export type {
  CheckpointInfo,
  CompactOptions,
  Diff,
  GcItem,
  GcOptions,
  Removal,
  RemoveOptions,
  Restored,
  RestoreOptions,
} from "./history/api.ts";
export { GcInput, RemoveInput } from "./history/gc.ts";
export { withIdleTree } from "./history/idle-tree.ts";
export { removeTree } from "./history/remove.ts";
export { openRepositoryOf, refuseMissingBranch, snapshotHead } from "./run/branch.ts";
export { crash, modeOf, type RootSetup, type RunContext, type SharedServices } from "./run/context.ts";
export { GivenMcpServer } from "./run/given-servers.ts";
export { Models } from "./run/models.ts";
export { newId } from "./run/open.ts";
export { parsed, RunOptionsSchema, resolveConfig } from "./run/options.ts";
export { redisUrlOf } from "./run/redis-url.ts";
export { findSecrets, type Secrets } from "./run/secrets.ts";
export { startWorkflow } from "./workflow/start.ts";
