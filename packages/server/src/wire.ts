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
  modes: Mode[];
  /** The slugs of those that the user's own file of modes decides, or would if it named them. */
  editableModes: string[];
  commands: { name: string; description?: string }[];
  providers: {
    name: string;
    keyVariable: string;
    keyRequired: boolean;
    usable: boolean;
    defaultModel?: string;
    baseUrl?: string;
  }[];
  profiles: string[];
  /** Without a `provider`, none is set up. */
  defaults: { mode: string; provider?: string; model?: string; allow: readonly ApprovalGroup[]; review?: boolean };
  /** Why a task would not start with those defaults. */
  problem?: string;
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

/** What counts in place of a saved setting. `project` covers a profile too. An empty `value` is none. */
export interface Override {
  by: "project" | "environment" | "flag";
  value: string;
}

export interface SettingsView {
  path: string;
  settings: EditableSettings;
  overrides: Partial<Record<keyof EditableSettings, Override>>;
}
