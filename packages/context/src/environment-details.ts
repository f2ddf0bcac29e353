import { type BackgroundCommand, clip, type Todo } from "@troupe/protocol";
import type { EditorFacts } from "./editor.ts";
import { escapeLineBreaks, linesThatFit, oneLine, tagged } from "./text.ts";
import { todoLine } from "./todos.ts";

export interface Facts {
  /** Milliseconds since 1970. */
  now: number;
  /** The mode's slug. */
  mode: string;
  /** The model's id. */
  model: string;
  costUsd: number | null;
  todos: readonly Todo[];
  background: readonly BackgroundCommand[];
  /** Files that changed since the task last saw them. */
  staleFiles: readonly string[];
  /** What went wrong with the calls of the last reply. */
  reminder?: string;
  /** The lists that have changed since the last turn. */
  editor?: Partial<EditorFacts>;
  /** Only for a task's first turn. */
  first?: {
    workspace: string;
    scratchDir: string;
    platform: string;
    files: readonly string[];
    /** Whether `files` is only the start of the listing. */
    moreFiles: boolean;
    isSubtask: boolean;
    /** Whether the task has a copy of the files to itself. */
    inCopy?: boolean;
    gitStatus?: string;
    toolchains?: readonly string[];
  };
}

const FILE_LIST_BYTES = 2000;
const SHORT_LIST_BYTES = 600;
const PROBLEM_LIST_BYTES = 1500;
const TODO_LIST_BYTES = 4000;

const SUBTASK =
  "You are a subtask: your message came from another agent, which will read only your result. " +
  "Keep to your piece, as others may be working on the rest.";

const COPY =
  "This workspace is your own copy of the project, uncommitted work included. Nobody sees your changes until you " +
  "complete; then the files as you leave them are merged back, and the copy is removed. So stay inside it, and " +
  "write relative paths into files. Servers that you start must use $PORT or the nine ports after it, " +
  "and end with your task. Whatever is outside the folder, such as a database, is shared.";

/** The last part of each user turn. Every turn stays in the conversation, so whatever is empty is left out. */
export function environmentDetails(facts: Facts): string {
  const time = `${new Date(facts.now).toISOString().slice(0, 16)}Z`;
  const cost = facts.costUsd ? `; cost so far: $${facts.costUsd.toFixed(2)}` : "";
  const todos = facts.todos.map((todo) => clip(oneLine(todoLine(todo)), 300));
  const running = facts.background.map(({ artifactId, command }) => `${artifactId}: ${clip(oneLine(command), 100)}`);
  const lines = [
    `Time: ${time}; mode: ${facts.mode}; model: ${facts.model}${cost}`,
    ...(facts.first ? firstTurn(facts.first) : []),
    ...list("Changed since you saw them, so read them again before editing", facts.staleFiles, SHORT_LIST_BYTES),
    ...list("Still running (see read_command_output)", running, SHORT_LIST_BYTES),
    ...news("Open in the user's editor", facts.editor?.tabs, SHORT_LIST_BYTES),
    ...news("Problems that the editor shows", facts.editor?.problems, PROBLEM_LIST_BYTES),
    ...list("Todo list", todos, TODO_LIST_BYTES),
    ...(facts.reminder ? [facts.reminder] : []),
  ];
  return tagged("environment_details", lines.join("\n"));
}

function firstTurn(first: NonNullable<Facts["first"]>): string[] {
  // When the list must be cut, the top of the tree says the most.
  const depth = (path: string) => path.replace(/\/$/, "").split("/").length;
  const shallowFirst = first.files.toSorted((a, b) => depth(a) - depth(b));
  const files = linesThatFit(shallowFirst.map(escapeLineBreaks), FILE_LIST_BYTES).sort();
  const partial = first.moreFiles || files.length < first.files.length;
  return [
    // On a line of its own, since a model took it for part of the path.
    `Platform: ${first.platform}`,
    `Workspace: ${first.workspace}`,
    `Scratch folder, for temporary files: ${first.scratchDir}`,
    ...(first.isSubtask ? [SUBTASK] : []),
    ...(first.inCopy ? [COPY] : []),
    ...(first.toolchains?.length ? [`Toolchain: ${first.toolchains.join("; ")}`] : []),
    ...list("Git status", first.gitStatus?.split("\n").filter(Boolean) ?? [], SHORT_LIST_BYTES),
    partial ? "Some of the files (list_files shows the rest):" : `Files:${files.length > 0 ? "" : " none"}`,
    ...files,
  ];
}

const news = (title: string, items: readonly string[] | undefined, bytes: number): string[] =>
  items?.length === 0 ? [`${title}: none now`] : list(title, items ?? [], bytes);

function list(title: string, items: readonly string[], bytes: number): string[] {
  if (items.length === 0) return [];
  const shown = linesThatFit(items.map(escapeLineBreaks), bytes);
  return [`${title}:`, ...shown, ...(shown.length < items.length ? ["…and more"] : [])];
}
