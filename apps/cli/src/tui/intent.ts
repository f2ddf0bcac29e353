import { findCommand } from "@troupe/project";
import type { Controller } from "./controller.ts";
import { isSlash, type SlashName } from "./slash.ts";

/** What the text in the prompt asks for. A project's commands and skills are messages, which the runtime expands. */
export type Intent =
  | { type: "slash"; name: SlashName; argument: string }
  | { type: "shell"; command: string }
  | { type: "unknown"; name: string }
  | { type: "message" };

/** `typed` has its pastes folded, so no long paste is taken for a command. After a space, anything is a message. */
export function intentOf({ project, mode }: Controller, typed: string, whole = typed): Intent {
  // Markdown's images start with "![".
  if (/^!(?!\[.*\]\()/.test(typed)) return { type: "shell", command: whole.slice(1).trim() };
  const [start, name] = /^\/([\w.:-]+)(?:\s|$)/.exec(typed) ?? [];
  if (start === undefined || name === undefined) return { type: "message" };
  if (isSlash(name)) return { type: "slash", name, argument: whole.slice(start.length).trim() };
  // Which prompts an MCP server has is known only to a run, which warns of one that is missing.
  return name.startsWith("mcp__") || findCommand(project, name, mode) ? { type: "message" } : { type: "unknown", name };
}
