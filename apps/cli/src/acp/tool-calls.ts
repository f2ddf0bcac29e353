import { resolve } from "node:path";
import type { ToolCall, ToolCallContent, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import { tasks } from "@troupe/i18n/tasks";
import { type Ask, type Call, depthOf, type Outcome, type ReviewRequest, type TaskState } from "@troupe/protocol";
import {
  type FileDiff,
  fenced,
  isCommand,
  parseDiff,
  proposalOf,
  shownResult,
  sideOf,
  spelledOut,
  subjectOf,
  verbOf,
} from "@troupe/view";
import { clip, oneLine, plain } from "../view/text.ts";

const MAX_TITLE_CHARS = 200;

const KINDS = new Map<string, ToolKind>([
  ["read_file", "read"],
  ["read_command_output", "read"],
  ["skill", "read"],
  ["list_files", "search"],
  ["search_files", "search"],
  ["codebase_search", "search"],
  ["write_to_file", "edit"],
  ["edit", "edit"],
  ["apply_diff", "edit"],
  ["apply_patch", "edit"],
  ["access_mcp_resource", "fetch"],
  ["web_fetch", "fetch"],
  ["find_mcp_tools", "search"],
  ["update_todo_list", "think"],
  ["new_task", "think"],
  ["switch_mode", "switch_mode"],
]);

/** A call's own id is unique only in its task. */
export const toolCallIdOf = (taskId: string, callId: string): string => `${taskId}/${callId}`;

/** `[2.1] ` for the first child of the second child, and nothing for the root. */
export const labelOf = (taskId: string): string => (depthOf(taskId) > 0 ? `[${taskId.replace(/^[^.]*\./, "")}] ` : "");

export const prose = (text: string): ToolCallContent => ({ type: "content", content: { type: "text", text } });

/** Editors read content as Markdown. */
export const verbatim = (text: string): ToolCallContent => prose(fenced(text));

const pathOf = ({ args }: Call): string | undefined =>
  [args.path, args.file_path].find((value) => typeof value === "string");

export function announced({ id, workspace }: TaskState, call: Call): ToolCall {
  const kind = isCommand(call) ? "execute" : (KINDS.get(call.name) ?? "other");
  const path = kind === "other" ? undefined : pathOf(call);
  const line = [call.args.offset].find((value): value is number => Number.isInteger(value) && Number(value) > 0);
  return {
    toolCallId: toolCallIdOf(id, call.id),
    title: labelOf(id) + clip(oneLine(spelledOut(`${verbOf(call.name)} ${subjectOf(call)}`)), MAX_TITLE_CHARS),
    name: call.name,
    kind,
    status: "pending",
    locations: path === undefined ? [] : [{ path: resolve(workspace, path), line }],
    rawInput: call.args,
  };
}

const textOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");

function changesIn({ workspace }: TaskState, files: FileDiff[]) {
  const hunks = files.flatMap(({ path, action, hunks }) =>
    hunks.map((hunk) => ({
      path: resolve(workspace, path),
      line: hunk.start.after,
      oldText: action === "create" ? null : textOf(sideOf(hunk, "before")),
      newText: textOf(sideOf(hunk, "after")),
    })),
  );
  const remarks = files.flatMap(({ path, remarks }) => remarks.map((remark) => verbatim(`${path}: ${remark}`)));
  return {
    content: [...hunks.map(({ line, ...texts }): ToolCallContent => ({ type: "diff", ...texts })), ...remarks],
    ...(hunks.length > 0 && { locations: hunks.map(({ path, line }) => ({ path, line })) }),
  };
}

/** To an editor, a file that is deleted looks like one that is emptied, and a new empty one has no diff. */
const unseenActions = (files: FileDiff[], words = tasks.en): string[] =>
  files
    .filter(({ action, hunks }) => action === "delete" || hunks.length === 0)
    .map(({ action, path }) => `${words.fileActions[action]} ${path}`);

/** A review is shown as if it were a call. It is of no kind that an editor would allow by itself. */
export function reviewCall(
  task: TaskState,
  review: ReviewRequest,
  words: typeof tasks.en,
  files: FileDiff[] = [],
): ToolCall {
  const { reviewId, result, check } = review;
  const changes = changesIn(task, files);
  const checked = check
    ? [prose(words.review.passed), verbatim(plain(`$ ${check.command}\n${check.output}`))]
    : [prose(words.review.unchecked)];
  return {
    toolCallId: toolCallIdOf(task.id, reviewId),
    title: labelOf(task.id) + clip(oneLine(`${words.review.offered}: ${review.files.join(", ")}`), MAX_TITLE_CHARS),
    kind: "other",
    status: "pending",
    ...changes,
    content: [prose(result), ...checked, ...unseenActions(files, words).map(verbatim), ...changes.content],
  };
}

/** What a person must decide on is shown whole. */
export function asked(task: TaskState, call: Call, ask: Ask): ToolCall {
  if (ask.reason === "question") return { ...announced(task, call), content: [prose(ask.question)] };
  const { subject, details, files } = proposalOf(call, ask);
  const changes = changesIn(task, files);
  const texts = files.length > 0 ? unseenActions(files) : [subject, ...details];
  return {
    ...announced(task, call),
    ...changes,
    content: [...texts.map(verbatim), ...changes.content, prose(ask.why)],
  };
}

export function settled(task: TaskState, call: Call, { status, text, diff, images = [] }: Outcome): ToolCallUpdate {
  const pictures = images.map(
    ({ mediaType, base64 }): ToolCallContent => ({
      type: "content",
      content: { type: "image", mimeType: mediaType, data: base64 },
    }),
  );
  const told = call.name === "new_task" ? prose(text) : verbatim(plain(shownResult(call, { status, text })));
  return {
    toolCallId: toolCallIdOf(task.id, call.id),
    status: status === "ok" ? "completed" : "failed",
    ...(diff ? changesIn(task, parseDiff(diff)) : { content: [told, ...pictures] }),
  };
}
