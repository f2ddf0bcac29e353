import type { Tool } from "./tool.ts";
import { applyDiff } from "./tools/apply-diff.ts";
import { applyPatch } from "./tools/apply-patch.ts";
import { askFollowupQuestion } from "./tools/ask-followup-question.ts";
import { attemptCompletion } from "./tools/attempt-completion.ts";
import { edit } from "./tools/edit.ts";
import { executeCommand } from "./tools/execute-command.ts";
import { listFiles } from "./tools/list-files.ts";
import { newTask } from "./tools/new-task.ts";
import { readCommandOutput } from "./tools/read-command-output.ts";
import { readFile } from "./tools/read-file.ts";
import { reviewTask } from "./tools/review-task.ts";
import { searchFiles } from "./tools/search-files.ts";
import { switchMode } from "./tools/switch-mode.ts";
import { updateTodoList } from "./tools/update-todo-list.ts";
import { writeToFile } from "./tools/write-to-file.ts";

/**
 * In the order that they are offered. A new tool is one file in `tools/`, made with `tool({...})`. Its `needs` names
 * the paths or command of a call, which `policy/authorise.ts` checks. A file tool implements `changes`, and so gets
 * previews, atomic writes and recovery from the host.
 */
export const BUILT_IN_TOOLS: readonly Tool[] = [
  readFile,
  listFiles,
  searchFiles,
  edit,
  applyDiff,
  applyPatch,
  writeToFile,
  executeCommand,
  readCommandOutput,
  updateTodoList,
  newTask,
  reviewTask,
  switchMode,
  askFollowupQuestion,
  attemptCompletion,
];
