import { changesFolder } from "./folders.ts";
import { wordsOfRule } from "./prefixes.ts";
import { type Command, parseScript, type Script } from "./script.ts";
import { isHarmless } from "./variables.ts";
import type { Word } from "./words.ts";

type Prefix = Pick<Command, "words" | "assignments">;

/** The script's commands that no rule allows. `staysInside` says that each `cd` is known to stay in the workspace. */
export function uncovered({ commands }: Script, rules: readonly string[], staysInside: boolean): Command[] {
  const prefixes = rules.flatMap(prefixesOf);
  return commands.filter((command) => {
    const isFree = onlyPrints(command) || onlyExports(command) || (staysInside && changesFolder(command));
    if (isFree && command.assignments.every(isHarmless)) return false;
    return ![command, withoutEnv(command)].some((form) => prefixes.some((prefix) => startsWith(form, prefix)));
  });
}

/** A rule is read as plain words, and also as bash would read it, with its quotes and variables. */
function prefixesOf(rule: string): Prefix[] {
  const plain = { words: wordsOfRule(rule).map((text) => ({ text, literal: true, source: text })), assignments: [] };
  if (/^[\w\s./-]*$/.test(rule)) return [plain];
  const { commands, reads, writes, understood, altersShell } = parseScript(rule);
  const [command, ...more] = commands;
  // The rule `[ -f x ] && rm y` must not allow `rm y` by itself.
  const isOneCommand = understood && !altersShell && more.length + reads.length + writes.length === 0;
  return isOneCommand && command?.flow === "chained" && command.words.length > 0 ? [plain, command] : [plain];
}

/** A rule covers only what is spelled as it is: `./git` is not `git`, and `$x` is not `"$x"`. */
function startsWith(command: Prefix, prefix: Prefix): boolean {
  const isSame = (word: Word, other: Word | undefined) =>
    word.literal === other?.literal && (word.literal ? word.text === other.text : word.source === other.source);
  return (
    prefix.words.every((word, index) => isSame(word, command.words[index])) &&
    prefix.assignments.every((assignment) => command.assignments.includes(assignment)) &&
    command.assignments.every((assignment) => isHarmless(assignment) || prefix.assignments.includes(assignment))
  );
}

/** `cat <<'END'`, which is how a text of several lines is written in bash. */
const onlyPrints = ({ words, input }: Command): boolean =>
  input !== undefined && words.length === 1 && words[0]?.source === "cat";

const onlyExports = ({ words, assignments }: Command): boolean =>
  words[0]?.source === "export" && assignments.length > 0 && words.length === assignments.length + 1;

/** `env CI=true make` is `CI=true make`. */
function withoutEnv(command: Command): Prefix {
  const [name, ...args] = command.words;
  const start = args.findIndex(({ literal, text }) => !literal || !/^\w+=/.test(text));
  if (name?.source !== "env" || start < 1) return command;
  const assignments = [...command.assignments, ...args.slice(0, start).map(({ source }) => source)];
  return { words: args.slice(start), assignments };
}
