import type { EditableSettings } from "@troupe/project/user-settings";
import type { ApprovalGroup, JournalEvent, Mode } from "@troupe/protocol";
import type { BatchStatus, BatchSummary, Fleet, Frame, Restored, Row } from "@troupe/runtime";

export type { BatchSummary, EditableSettings, Fleet, Frame, Restored, Row };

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

export interface BatchView extends BatchStatus {
  /** Where in the table the next page starts, if there may be one. */
  next?: number;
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
