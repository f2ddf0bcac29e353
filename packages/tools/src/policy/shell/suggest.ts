import { uncovered } from "./allow.ts";
import { foldersOf } from "./folders.ts";
import { type Case, judgeScript } from "./judge.ts";
import { parseScript } from "./script.ts";
import type { Word } from "./words.ts";
import { withInnerCommands } from "./wrappers.ts";

const MOST_PREFIXES = 5;
/** What a rule can spell. It has no spaces, and is never the `*` that stands for any command. */
const PLAIN = /^[\w@%+=:,./-]+$/;
const SUBCOMMAND = /^[a-z][a-z\d:-]*$/;
/** Words after which the next one says what really runs. */
const RUNS_NEXT = new Set(["run", "run-script", "exec", "x", "dlx", "-m"]);
/** Programs that are the same kind of thing whatever their arguments. */
const WHOLE_PROGRAMS = new Set(
  "cat cd cut diff echo grep head jest ls mkdir pwd pytest tail touch tr tsc vitest wc which".split(" "),
);

/** How many words name what a command does. Where that is unclear, all of them. */
function lengthOf(command: readonly Word[]): number {
  const [program = "", second = ""] = command.map(({ text }) => text);
  if (WHOLE_PROGRAMS.has(program)) return 1;
  const length = RUNS_NEXT.has(second) ? 3 : 2;
  return SUBCOMMAND.test(command[length - 1]?.text ?? "") ? length : command.length;
}

function prefixOf(command: readonly Word[]): string | undefined {
  const words = command.slice(0, lengthOf(command));
  if (!words.every(({ literal, text }) => literal && PLAIN.test(text))) return undefined;
  return words.map(({ text }) => text).join(" ");
}

/** The allow rules with which this command would run unasked, if there are any that a person could want. */
export async function suggestPrefixes(text: string, of: Omit<Case, "allAllowed">): Promise<string[] | undefined> {
  const script = parseScript(text);
  const whole = withInnerCommands(script);
  // A rule for `sudo` or `sh -c` would be a rule for everything.
  if (!whole.understood || whole.commands.length > script.commands.length) return undefined;
  const rules = of.policy.allowCommands;
  const strangers = uncovered(script, rules, (await foldersOf(script, of.cwd, of.territory)) !== undefined);
  const prefixes = [...new Set(strangers.flatMap(({ words }) => prefixOf(words) ?? []))];
  if (prefixes.length === 0 || prefixes.length > MOST_PREFIXES) return undefined;
  const policy = { ...of.policy, allowCommands: [...rules, ...prefixes] };
  const reasons = await judgeScript(text, { ...of, policy, allAllowed: false });
  return reasons.length === 0 ? prefixes : undefined;
}
