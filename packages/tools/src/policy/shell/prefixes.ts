import { basename } from "node:path";
import { matchesCommand } from "@troupe/project";
import type { Word } from "./words.ts";

/** The pattern of a deny rule in Claude Code's form, such as `Bash(git * --force)`. */
const patternOf = (rule: string): string | undefined => /^Bash\((.+)\)$/s.exec(rule.trim())?.[1];

/** Of a pattern, the words before its last wildcard. */
export const wordsOfRule = (rule: string): string[] =>
  (patternOf(rule)?.replace(/(?<=.)[: ]?\*$/, "") ?? rule).trim().split(/\s+/);

export function fitsPattern(rule: string, command: string): boolean {
  const pattern = patternOf(rule);
  return pattern !== undefined && matchesCommand(pattern, command);
}

/** Some disks ignore case, so there `/bin/RM` runs `rm`. */
export const programOf = (word: Word | undefined): string => basename(word?.text ?? "").toLowerCase();

/** "perhaps" where a variable, or options before the subcommand, leave it open. */
export function denies(rule: string, [name, ...args]: readonly Word[]): "yes" | "perhaps" | "no" {
  const [program = "", ...wanted] = wordsOfRule(rule);
  if (!name) return "no";
  const spelled = (first: string) => [first, ...args.map(({ text }) => text)].join(" ");
  if ([name.text, programOf(name)].some((first) => fitsPattern(rule, spelled(first)))) return "yes";
  if (program === "*") return patternOf(rule) ? "no" : "yes";
  if (programOf(name) !== basename(program).toLowerCase()) return name.literal ? "no" : "perhaps";

  const differsAt = wanted.findIndex((word, index) => args[index]?.text !== word);
  // A pattern with no wildcard at its end is for that very command.
  if (differsAt < 0) return /^Bash\(.*[^*]\)$/s.test(rule.trim()) && args.length > wanted.length ? "no" : "yes";
  const rest = args.slice(differsAt);
  if (rest[0]?.literal === false) return "perhaps";
  const comesLater = (word: string) => rest.some(({ text }) => text === word);
  return rest[0]?.text.startsWith("-") && wanted.slice(differsAt).every(comesLater) ? "perhaps" : "no";
}
