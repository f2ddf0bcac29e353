import { programOf } from "./prefixes.ts";
import { type Command, parseScript, type Script } from "./script.ts";
import type { Word } from "./words.ts";

const MAX_NESTING = 5;
/** How far into a wrapper's arguments its command may start, and how much of that command a rule can name. */
const MAX_WORDS = 50;

/** Programs that run their arguments as a command, after options of their own. */
const WRAPPERS = new Set(
  "builtin command coproc doas env exec nice nohup npx setsid stdbuf sudo time timeout watch xargs".split(" "),
);
const FIND_ACTION = /^-(exec|ok)(dir)?$/;
const SHELLS = new Set(["sh", "bash", "dash", "ksh", "zsh"]);

/** The script, with the commands that its commands would start. Deny rules hold for those too. */
export function withInnerCommands(script: Script, nesting = 0): Script {
  const commands = script.commands.flatMap((command) => [
    command,
    ...wrapped(command.words).map((words) => ({ ...command, words, input: undefined })),
  ]);
  const whole = { ...script, commands };
  for (const code of commands.flatMap(codeOf)) {
    const inner = nesting < MAX_NESTING ? withInnerCommands(parseScript(code.text), nesting + 1) : undefined;
    whole.commands = [...whole.commands, ...(inner?.commands ?? [])];
    whole.understood &&= code.literal && inner?.understood === true;
  }
  return whole;
}

/** Each wrapper has options of its own, so the command may start at any word. */
function wrapped(command: readonly Word[]): Word[][] {
  const program = programOf(command[0]);
  const first = command.findIndex(({ text }, index) => index > 0 && !/^-|^\d|^\w+=/.test(text));
  const starts = (word: Word, index: number) =>
    program === "find"
      ? FIND_ACTION.test(command[index - 1]?.text ?? "")
      : WRAPPERS.has(program) && index > 0 && index < MAX_WORDS && (word.literal || index === first);
  return command.flatMap((word, index) => (starts(word, index) ? [command.slice(index, index + MAX_WORDS)] : []));
}

type Code = Pick<Word, "text" | "literal">;

const UNKNOWN: Code = { text: "", literal: false };

/** The shell code that a command is given to run. */
function codeOf({ words: [name, ...args], input }: Command): Code[] {
  const program = programOf(name);
  if (program === "trap") return args.slice(0, 1);
  if (program === "eval") {
    return [{ text: args.map(({ text }) => text).join(" "), literal: args.every(({ literal }) => literal) }];
  }
  if (!SHELLS.has(program)) return [];
  const operands = (from: number) => args.slice(from).filter(({ text }) => !text.startsWith("-"));
  const flag = args.findIndex(({ text }) => /^-[a-z]*c[a-z]*$/.test(text));
  if (flag >= 0) return [operands(flag)[0] ?? UNKNOWN];
  if (operands(0).length > 0 && !args.some(({ text }) => text === "-s")) return [];
  return [input === undefined ? UNKNOWN : { text: input, literal: true }];
}
