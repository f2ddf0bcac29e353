import { isAbsolute } from "node:path";
import { clip, type Policy } from "@troupe/protocol";
import { locate, type Place, type Territory } from "../../files/places.ts";
import { ToolError } from "../../outcome.ts";
import { covers, ruleOf } from "../rules.ts";
import { allows, denies, programOf } from "./prefixes.ts";
import { parseScript, type Script } from "./script.ts";
import type { Word } from "./words.ts";
import { withInnerCommands } from "./wrappers.ts";

const UNCLEAR = "The command could not be fully understood, so the rules cannot decide it.";
const HARMLESS_DEVICE = /^\/dev\/(null|stdin|stdout|stderr)$/;
/** Programs that print the files that they are given. */
const READERS = new Set(
  "awk base64 cat cut diff grep head less more nl od rg sed sort strings tac tail xxd".split(" "),
);

export interface Case {
  policy: Policy;
  territory: Territory;
  cwd: string;
  /** Commands need no approval as such. */
  allAllowed: boolean;
}

/** The reasons to ask a person about a command. Throws a `ToolError` if a rule forbids it. */
export async function judgeScript(text: string, of: Case): Promise<string[]> {
  const script = parseScript(text);
  const whole = withInnerCommands(script);
  return [
    ...byDenyRules(whole, of.policy.denyCommands),
    ...(await byPathRules(whole, of)),
    ...(of.allAllowed ? [] : await byAllowRules(script, of)),
  ];
}

const shown = (words: readonly Word[]): string => `"${clip(words.map(({ text }) => text).join(" "), 80)}"`;

function byDenyRules({ commands, understood }: Script, rules: readonly string[]): string[] {
  const reasons = understood || rules.length === 0 ? [] : [UNCLEAR];
  for (const rule of rules) {
    for (const command of commands) {
      const verdict = denies(rule, command);
      if (verdict === "yes") throw new ToolError(`Nothing ran: the rule "${rule}" denies ${shown(command)}.`, "denied");
      if (verdict === "perhaps") reasons.push(`${shown(command)} may be covered by a deny rule.`);
    }
  }
  return reasons;
}

async function byPathRules({ commands, reads, writes }: Script, of: Case): Promise<string[]> {
  const isIgnored = ruleOf(of.policy.ignore, of.territory);
  const isProtected = ruleOf(of.policy.protect, of.territory);
  const printed = commands.flatMap(([name, ...args]) => (READERS.has(programOf(name)) ? args : []));
  const reasons: string[] = [];
  for (const word of new Set([...writes, ...(of.policy.ignore ? [...reads, ...printed] : [])])) {
    const place = await placeOf(word, of);
    const isWrite = writes.includes(word);
    // An argument that names no file is a pattern or an option, unless the shell expands it.
    if (!place || (place.type === "missing" && word.literal && !isWrite)) continue;
    if (covers(isIgnored, place)) {
      throw new ToolError(`Nothing ran: the project's ignore rules cover ${word.text}.`, "denied");
    }
    if (isWrite && covers(isProtected, place)) reasons.push(`${place.path} is protected.`);
  }
  return reasons;
}

async function byAllowRules(script: Script, of: Case): Promise<string[]> {
  const rules = of.policy.allowCommands;
  if (rules.length === 0) return ["Commands need approval."];
  if (!script.understood) return [UNCLEAR];
  const stranger = script.commands.find((command) => !rules.some((rule) => allows(rule, command)));
  if (stranger) return [`No rule allows ${shown(stranger)}.`];
  if (script.altersShell) return ["The command sets or evaluates variables, which can change what it does."];

  for (const word of [...script.writes, ...script.reads]) {
    if (HARMLESS_DEVICE.test(word.text)) continue;
    const zone = word.literal && (await placeOf(word, of))?.zone;
    // After a `cd`, a relative path could lead anywhere.
    if (zone === "scratch" && isAbsolute(word.text)) continue;
    if (script.writes.includes(word)) return [`The command writes to ${word.text}.`];
    if (zone !== "workspace") return [`The command reads ${word.text}.`];
  }
  return [];
}

/** `undefined` for a word that can be no path, such as a very long one. */
const placeOf = ({ text }: Word, { territory, cwd }: Case): Promise<Place | undefined> =>
  locate(text, territory, cwd).catch(() => undefined);
