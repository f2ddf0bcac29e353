import type { SlashCommand } from "./slash-commands.ts";

/** `$5.00` is a price, and the `$1` of `'{print $1}'` is awk's. */
const PLACEHOLDER = /\$(?:ARGUMENTS\[(\d+)\]|ARGUMENTS\b|(\d)(?!\w|[.,]\d|[^'\n]*\}'))|\$\{CLAUDE_SKILL_DIR\}/g;
const WORD = /"([^"]*)"|'([^']*)'|(\S+)/g;
const SHELL_NOTE = "Each !`command` above stands for its output. Run those commands first.";

/** A command's or a skill's text, with the user's words in the places that it marks for them. */
export function commandText({ body, folder }: Pick<SlashCommand, "body" | "folder">, args = ""): string {
  const words = Array.from(args.matchAll(WORD), ([, double, single, bare]) => double ?? single ?? bare);
  // Claude Code has counted both from 1 and from 0, and only a `$0` tells which the author meant.
  const first = [...body.matchAll(PLACEHOLDER)].some(([, , position]) => position === "0") ? 0 : 1;
  const text = body.replace(PLACEHOLDER, (written, index?: string, position?: string) => {
    if (written.includes("SKILL_DIR")) return folder ?? written;
    if (position !== undefined) return words[Number(position) - first] ?? written;
    return index === undefined ? args : (words[Number(index)] ?? "");
  });
  // Run by the model, they need the approval that any command needs.
  return /(?<!\S)!`[^`\n]+`/.test(body) ? `${text}\n\n${SHELL_NOTE}` : text;
}
