import type { Policy } from "@troupe/protocol";
import { pathMatcher } from "@troupe/workspace";
import type { Territory } from "../files/places.ts";
import { ToolError } from "../outcome.ts";
import { assertStaysInCopy } from "./copies.ts";

/** The reasons to ask a person about a command; none if it may run. Throws a `ToolError` if it must not. */
export async function judgeCommand(
  { text, cwd }: { text: string; cwd: string },
  policy: Policy,
  territory: Territory,
): Promise<string[]> {
  assertStaysInCopy(text, territory);
  if (/apply_?patch/.test(text) && (await import("./shell/patches.ts")).callsApplyPatch(text)) {
    const advice = "Call the apply_patch tool with the patch, or else the editing tool that you were given.";
    throw new ToolError(`Nothing ran: apply_patch is a tool, not a shell command. ${advice}`, "invalid");
  }
  const allAllowed = policy.allow.includes("command") || policy.allowCommands.includes("*");
  const hasRules = policy.denyCommands.length > 0 || (!allAllowed && policy.allowCommands.length > 0);
  const deniesWrites = [policy, ...(policy.above ?? [])].some(({ readOnly }) => readOnly);
  if (!hasRules && !policy.ignore && !policy.askToRead && !deniesWrites && !mayWriteProtected(text, policy)) {
    return allAllowed ? [] : ["Commands need approval."];
  }
  const { judgeScript } = await import("./shell/judge.ts");
  return judgeScript(text, { policy, territory, cwd, allAllowed });
}

/** They need the shell's parser, which most runs never load. */
export const loadCommandPatterns = () => import("./shell/patterns.ts");

/** A cheap look that spares most runs the loading of the parser. */
function mayWriteProtected(command: string, { protect }: Policy): boolean {
  const targets = [...command.matchAll(/>[>|&]?\s*([^\s;&|<>()]+)/g)].map(([, target = ""]) => target);
  return targets.map((target) => target.replace(/["']/g, "")).some(pathMatcher(protect));
}
