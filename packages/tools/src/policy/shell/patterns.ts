// The patterns of Claude Code's `Bash(…)` rules, judged as Troupe's own deny and allow rules are.
import { uncovered } from "./allow.ts";
import { denies, fitsPattern, wordsOfRule } from "./prefixes.ts";
import { parseScript } from "./script.ts";
import { withInnerCommands } from "./wrappers.ts";

/** Whether any part of the command line matches, or may. */
export function mayMatch(pattern: string, text: string): boolean {
  const rule = `Bash(${pattern})`;
  const { commands, understood } = withInnerCommands(parseScript(text));
  return !understood || fitsPattern(rule, text) || commands.some(({ words }) => denies(rule, words) !== "no");
}

/** Whether each part of the command line starts as one of the patterns does, and it redirects into no file. */
export function staysWithin(patterns: readonly string[], text: string): boolean {
  const script = parseScript(text);
  const prefixes = patterns.map((pattern) => wordsOfRule(`Bash(${pattern})`).join(" "));
  return (
    script.understood &&
    !script.altersShell &&
    script.writes.every(({ text }) => text === "/dev/null") &&
    uncovered(script, prefixes, true).length === 0
  );
}
