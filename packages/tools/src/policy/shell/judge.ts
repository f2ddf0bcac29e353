import { isAbsolute } from "node:path";
import { clip, type Policy } from "@troupe/protocol";
import { locate, type Place, type Territory } from "../../files/places.ts";
import { ToolError } from "../../outcome.ts";
import { asksToRead, covers, ruleOf } from "../rules.ts";
import { uncovered } from "./allow.ts";
import { foldersOf } from "./folders.ts";
import { denies, fitsPattern, programOf, wordsOfRule } from "./prefixes.ts";
import { type Command, parseScript, type Script } from "./script.ts";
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
  const { allowCommands, denyCommands } = of.policy;
  const folders = await foldersOf(script, of.cwd, of.territory);
  const isSpelledOut = allowCommands.some((rule) => rule.trim() === text.trim());
  // A person has allowed this very text, so a doubt counts only against a deny rule with which it shares a word.
  const doubtful = denyCommands.filter(
    (rule) => !isSpelledOut || wordsOfRule(rule).some((word) => text.includes(word)),
  );
  assertNotDenied(text, whole, denyCommands);
  return [
    ...byDenyRules(whole, doubtful),
    ...(await byPathRules(whole, folders ?? [of.cwd], of)),
    ...(of.allAllowed || isSpelledOut ? [] : await byAllowRules(script, folders, of)),
  ];
}

function shown({ assignments, words }: Command): string {
  const texts = words.map(({ text }) => text);
  return `"${clip([...assignments.filter((text) => !texts.includes(text)), ...texts].join(" "), 80)}"`;
}

function assertNotDenied(text: string, { commands }: Script, rules: readonly string[]): void {
  for (const rule of rules) {
    const command = commands.find(({ words }) => denies(rule, words) === "yes");
    if (command) throw new ToolError(`Nothing ran: the rule "${rule}" denies ${shown(command)}.`, "denied");
    // A pattern may span several commands, as `curl * | sh` does.
    if (fitsPattern(rule, text)) throw new ToolError(`Nothing ran: the rule "${rule}" denies it.`, "denied");
  }
}

function byDenyRules({ commands, understood }: Script, rules: readonly string[]): string[] {
  const doubtful = commands.filter(({ words }) => rules.some((rule) => denies(rule, words) === "perhaps"));
  return [
    ...(understood || rules.length === 0 ? [] : [UNCLEAR]),
    ...doubtful.map((command) => `${shown(command)} may be covered by a deny rule.`),
  ];
}

async function byPathRules(
  { commands, reads, writes }: Script,
  folders: readonly string[],
  of: Case,
): Promise<string[]> {
  const isIgnored = ruleOf(of.policy, "ignore", of.territory);
  const isProtected = ruleOf(of.policy, "protect", of.territory);
  const isReadOnly = ruleOf(of.policy, "readOnly", of.territory);
  const needsApproval = asksToRead(of.policy, of.territory);
  const printed = commands.flatMap(({ words: [name, ...args] }) => (READERS.has(programOf(name)) ? args : []));
  const reasons: string[] = [];
  for (const word of new Set([...writes, ...(of.policy.ignore || of.policy.askToRead ? [...reads, ...printed] : [])])) {
    const isWrite = writes.includes(word);
    for (const place of await placesOf(word, folders, of)) {
      // An argument that names no file is a pattern or an option, unless the shell expands it.
      if (!place || (place.type === "missing" && word.literal && !isWrite)) continue;
      if (covers(isIgnored, place)) {
        throw new ToolError(`Nothing ran: the project's ignore rules cover ${word.text}.`, "denied");
      }
      if (isWrite && covers(isReadOnly, place)) {
        throw new ToolError(`Nothing ran: a deny rule covers changes to ${word.text}.`, "denied");
      }
      if (isWrite && covers(isProtected, place)) reasons.push(`${place.path} is protected.`);
      if (!isWrite && covers(needsApproval, place)) reasons.push(`Reading ${place.path} needs approval.`);
    }
  }
  return reasons;
}

async function byAllowRules(script: Script, folders: readonly string[] | undefined, of: Case): Promise<string[]> {
  const rules = of.policy.allowCommands;
  if (rules.length === 0) return ["Commands need approval."];
  if (!script.understood) return [UNCLEAR];
  const isIgnored = ruleOf(of.policy, "ignore", of.territory);
  const [stranger] = uncovered(script, rules, folders?.every((folder) => !isIgnored(`${folder}/`)) ?? false);
  if (stranger) return [`No rule allows ${shown(stranger)}.`];
  if (script.altersShell) return ["The command sets or evaluates variables, which can change what it does."];

  for (const word of [...script.writes, ...script.reads]) {
    if (HARMLESS_DEVICE.test(word.text)) continue;
    const places = await placesOf(word, folders ?? [of.cwd], of);
    const isIn = (zone: Place["zone"]) => word.literal && places.every((place) => place?.zone === zone);
    // After a `cd`, a relative path could lead anywhere.
    if (isIn("scratch") && isAbsolute(word.text)) continue;
    if (script.writes.includes(word)) return [`The command writes to ${word.text}.`];
    if (!isIn("workspace")) return [`The command reads ${word.text}.`];
  }
  return [];
}

/** Where a word leads from each folder; `undefined` if it can be no path, such as a very long one. */
const placesOf = ({ text }: Word, folders: readonly string[], { territory }: Case): Promise<(Place | undefined)[]> =>
  Promise.all(folders.map((folder) => locate(text, territory, folder).catch(() => undefined)));
