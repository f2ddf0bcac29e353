import type { EditableSettings } from "@troupe/project/user-settings";
import type { ApprovalGroup, JournalEvent, Mode } from "@troupe/protocol";
import type { BatchStatus, BatchSummary, Fleet, Found, Frame, Removal, Restored, Row } from "@troupe/runtime";

export type { BatchSummary, EditableSettings, Fleet, Found, Frame, Removal, Restored, Row };

/** What an exported page holds in place of a server. */
export interface Replay {
  taskId: string;
  held: boolean;
  events: JournalEvent[];
}

/** What a person can choose from when starting a task, and what holds if they do not. */
export interface ProjectView {
  workspace: string;
  modes: Pick<Mode, "slug" | "name" | "description">[];
  commands: { name: string; description?: string }[];
  providers: { name: string; keyVariable: string; usable: boolean; defaultModel?: string }[];
  profiles: string[];
  /** Without a `provider`, none is set up. */
  defaults: { mode: string; provider?: string; model?: string; allow: readonly ApprovalGroup[]; review?: boolean };
  warnings: string[];
}

export interface RowView extends Row {
  /** Its `verify` command, with its cells in place. */
  check?: string;
}

export interface BatchView extends BatchStatus {
  rows: RowView[];
  /** The address of its report, which needs no token. */
  report: string;
}

export interface PatchView {
  patch: string;
  /** The patch was too long to send whole. */
  cut: boolean;
}

export interface SettingsView {
  path: string;
  settings: EditableSettings;
}
