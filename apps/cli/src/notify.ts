import { execFile } from "node:child_process";
import { tasks } from "@troupe/i18n/tasks";
import { terminal } from "@troupe/i18n/terminal";
import type { Env } from "@troupe/project";
import type { Status, TroupeEvent } from "@troupe/protocol";
import { oneLine } from "./view/text.ts";

const TITLE = "Troupe";
const BELL = "\x07";
const DESKTOP_TIMEOUT_MS = 5000;
const APPLESCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

export const wantsNotices = (env: Env): boolean => !/^(0|off|false|no)$/i.test(env.TROUPE_NOTIFY ?? "");

export const needsPerson = ({ type }: TroupeEvent): boolean => type === "call.asked" || type === "review.asked";

/** It holds nothing that a model wrote, since a locked screen may show it. */
export function noticeText(taskId: string, about: Status | "waiting", language: keyof typeof tasks): string {
  return `${oneLine(taskId)} · ${about === "waiting" ? terminal[language].waitsForYou : tasks[language].status[about]}`;
}

/** A notification for the terminals that know OSC 9, such as iTerm2, Ghostty, kitty and WezTerm, and a bell for all. */
export const terminalNotice = (text: string): string => `\x1b]9;${TITLE}: ${text}${BELL}${BELL}`;

/** For a process with no terminal. On a machine with no desktop, nothing happens. */
export function notifyDesktop(text: string): Promise<void> {
  const [program, options] =
    process.platform === "darwin"
      ? ["osascript", APPLESCRIPT.flatMap((line) => ["-e", line])]
      : ["notify-send", ["--"]];
  return new Promise((resolve) => {
    execFile(program, [...options, TITLE, text], { timeout: DESKTOP_TIMEOUT_MS }, () => resolve());
  });
}
