import { BUILT_IN_MODES, Settings } from "@troupe/project/config-files";
import * as z from "zod";
import { addModes } from "./modes-and-servers.ts";
import { offer, otherFields, type Plan } from "./plan.ts";

const prefixes = z.array(z.string()).transform((list) => list.map((prefix) => prefix.trim()).filter(Boolean));
const text = z.string().optional();
const ModePrompt = z.object({ roleDefinition: text, whenToUse: text, description: text, customInstructions: text });

export const RooPreferences = z
  .looseObject({
    autoApprovalEnabled: z.boolean(),
    alwaysAllowWrite: z.boolean(),
    alwaysAllowExecute: z.boolean(),
    allowedCommands: prefixes,
    deniedCommands: prefixes,
    allowedMaxRequests: z.number(),
    allowedMaxCost: z.number(),
    autoCondenseContextPercent: z.number(),
    customInstructions: z.string(),
    disabledTools: z.array(z.string()),
    customModes: z.array(z.unknown()),
    /** By slug: what the user changed in a built-in mode. */
    customModePrompts: z.record(z.string(), ModePrompt),
  })
  .partial();
type RooPreferences = z.infer<typeof RooPreferences>;

export function addPreferences(plan: Plan, roo: RooPreferences): void {
  addDenials(plan, roo.deniedCommands ?? []);
  for (const [key, value] of Object.entries(convert(roo))) {
    if (!value || (Array.isArray(value) && value.length === 0)) continue;
    if (Settings.safeParse({ [key]: value }).success) offer(plan, plan.settings, [key], value, `setting ${key}`);
    else plan.skipped.push(`setting ${key}: its value is out of range`);
  }
  addModes(plan, [...(roo.customModes ?? []), ...changedModes(roo)]);
  const rest = otherFields(roo, Object.keys(RooPreferences.shape));
  if (rest.length > 0) plan.skipped.push(`settings that Troupe does not have: ${rest.join(", ")}`);
}

/** An approval carries over only if it was in force. */
function convert(roo: RooPreferences): Record<string, unknown> {
  const edits = roo.autoApprovalEnabled && roo.alwaysAllowWrite;
  const commands = (roo.autoApprovalEnabled && roo.alwaysAllowExecute && roo.allowedCommands) || [];
  const anyCommand = commands.includes("*") && !roo.deniedCommands?.includes("*");
  const atPercent = roo.autoCondenseContextPercent ?? 100;
  return {
    allow: [...(edits ? ["edit"] : []), ...(anyCommand ? ["command"] : [])],
    allowCommands: commands.filter((prefix) => prefix !== "*"),
    maxRequests: roo.allowedMaxRequests,
    maxCostUsd: roo.allowedMaxCost,
    condense: atPercent < 100 && { atPercent },
    customInstructions: roo.customInstructions?.trim(),
    disabledTools: roo.disabledTools,
  };
}

/** These join the user's own, because the approvals that come with them would be unsafe alone. */
function addDenials(plan: Plan, denied: readonly string[]): void {
  for (const prefix of denied.filter((text) => text.trim())) {
    // In Roo Code a prefix may end inside a word, so `rm -r` denies `rm -rf` too.
    const rule = `Bash(${prefix}*)`;
    if (prefix === "*") plan.skipped.push("the denial of *: a command that no rule allows will ask");
    else if (![plan.settings.get("denyCommands")].flat().includes(rule)) {
      plan.settings.append(["denyCommands"], rule);
      plan.added.push(`the denial of "${prefix}"`);
    }
  }
}

const changedModes = ({ customModePrompts = {} }: RooPreferences): object[] =>
  BUILT_IN_MODES.flatMap(({ source, editOnly, groups, ...texts }) => {
    const changes = Object.entries(customModePrompts[texts.slug] ?? {}).filter(([, value]) => value?.trim());
    const written = groups.map((group) => (group === "edit" && editOnly ? [group, editOnly] : group));
    return changes.length > 0 ? { ...texts, ...Object.fromEntries(changes), groups: written } : [];
  });
