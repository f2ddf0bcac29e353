import type { ClearedCall, HostCall, Outcome, Plan } from "@troupe/protocol";
import { loadEncoding } from "@troupe/workspace";
import { parseArguments } from "./arguments.ts";
import { applyChanges, plannedWrites } from "./files/changes.ts";
import { diffOf } from "./files/diff.ts";
import type { Territory } from "./files/places.ts";
import { syntaxNotes } from "./files/syntax.ts";
import { ToolError } from "./outcome.ts";
import { authorise, type Clearance, isPlainEdit } from "./policy/authorise.ts";
import { asksToRead, ruleOf } from "./policy/rules.ts";
import type { RunContext, Tool, ToolContext } from "./tool.ts";

/** Troupe reads its own files as UTF-8, whatever the project's encoding. */
const ALWAYS_UTF_8 =
  /(^|\/)(\.roo|\.(troupe|claude|cursor)\/|\.clinerules|\.kilocode|\.mcp\.json$|(AGENTS?|CLAUDE)(\.local)?\.md$)/;

/** A call whose arguments are valid, and which no rule forbids. */
export interface Admitted extends Clearance {
  tool: Tool;
  args: unknown;
  context: ToolContext;
}

export async function admit(tool: Tool, call: HostCall, territory: Territory): Promise<Admitted> {
  const args = parseArguments(tool, call.call);
  const clearance = await authorise(tool, args, call, territory);
  const encoding = await loadEncoding(call.policy.encoding);
  const place = (path: string) => {
    const found = clearance.places.get(path);
    if (!found) throw new Error(`${tool.name} did not declare that it needs ${path}`);
    return found.zone === "workspace" && !ALWAYS_UTF_8.test(found.path) ? { ...found, encoding } : found;
  };
  const context = {
    call,
    root: territory.root,
    place,
    isIgnored: ruleOf(call.policy, "ignore", territory),
    asksToRead: asksToRead(call.policy, territory),
  };
  return { ...clearance, tool, args, context };
}

export async function planCall({ tool, args, context, why, host, places, findPrefixes }: Admitted): Promise<Plan> {
  if ("plan" in tool) return tool.plan(args, context);
  const prefixes = why === undefined ? undefined : await findPrefixes?.();
  const approval =
    why === undefined
      ? undefined
      : ({
          reason: "approval",
          why,
          ...(prefixes && { prefixes }),
          ...(isPlainEdit(why) && { isPlainEdit: true }),
          ...(host && { host }),
        } as const);
  if ("run" in tool) return { step: "run", ...(approval && { approval }) };
  try {
    const changes = await tool.changes(args, context);
    const writes = plannedWrites(changes, context.call.seen);
    return { step: "run", writes, ...(approval && { approval: { ...approval, diff: diffOf(changes) } }) };
  } catch (error) {
    // Why an edit fails tells what the file holds, which outside the workspace is itself a thing to approve.
    if ([...places.values()].some(({ zone }) => zone === "outside")) return { step: "run", approval, writes: [] };
    throw error;
  }
}

export async function runCall(
  { tool, args, context, why }: Admitted,
  call: ClearedCall,
  means: Omit<RunContext, keyof ToolContext>,
): Promise<Outcome> {
  if (why !== undefined && !call.approved) throw new ToolError(`Nobody approved this call. ${why}`, "denied");
  if (means.signal.aborted) throw new ToolError("Interrupted before it began.", "interrupted");
  if ("run" in tool) return tool.run(args, { ...context, ...means, ...(call.approved && { asksToRead: () => false }) });
  if ("plan" in tool) throw new Error(`${tool.name} is carried out by the task, not by a host`);
  const changes = await tool.changes(args, context);
  const outcome = await applyChanges(changes, call.seen, call.writes);
  // The files are written, so a parser that fails must not make the call look as if it had.
  const notes = await syntaxNotes(changes).catch(() => []);
  return { ...outcome, text: [outcome.text, ...notes].join("\n") };
}
