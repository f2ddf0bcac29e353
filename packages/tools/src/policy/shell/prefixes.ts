import { basename } from "node:path";
import type { Word } from "./words.ts";

export const wordsOfRule = (rule: string): string[] => rule.trim().split(/\s+/);

/** Some disks ignore case, so there `/bin/RM` runs `rm`. */
export const programOf = (word: Word | undefined): string => basename(word?.text ?? "").toLowerCase();

/** "perhaps" where a variable, or options before the subcommand, leave it open. */
export function denies(rule: string, [name, ...args]: readonly Word[]): "yes" | "perhaps" | "no" {
  const [program = "", ...wanted] = wordsOfRule(rule);
  if (!name) return "no";
  if (program === "*") return "yes";
  if (programOf(name) !== basename(program).toLowerCase()) return name.literal ? "no" : "perhaps";

  const differsAt = wanted.findIndex((word, index) => args[index]?.text !== word);
  if (differsAt < 0) return "yes";
  const rest = args.slice(differsAt);
  if (rest[0]?.literal === false) return "perhaps";
  const comesLater = (word: string) => rest.some(({ text }) => text === word);
  return rest[0]?.text.startsWith("-") && wanted.slice(differsAt).every(comesLater) ? "perhaps" : "no";
}
