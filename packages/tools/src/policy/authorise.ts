import { relative } from "node:path";
import type { HostCall, Mode } from "@troupe/protocol";
import { ambiguity, placesMeantBy } from "../files/lookalikes.ts";
import type { Place, Territory } from "../files/places.ts";
import { ToolError } from "../outcome.ts";
import type { Needs, Tool } from "../tool.ts";
import { judgeCommand } from "./commands.ts";
import { asksToRead, covers, ruleOf } from "./rules.ts";

export interface Clearance {
  /** By the path as the model wrote it. */
  places: Map<string, Place>;
  /** Why a person must approve the call first, if one must. */
  why: string | undefined;
  /** The host that an approval would open. */
  host?: string;
  /** Finds the allow rules that would make the approval needless. Absent where no rule could. */
  findPrefixes?: () => Promise<string[] | undefined>;
}

const UNAPPROVED = {
  edit: "Edits need approval.",
  command: "Commands need approval.",
  mcp: "MCP calls need approval.",
  web: "Reaching the web needs approval.",
};

/** Whether allowing edits would remove the only reason to ask. A protected or outside path gives another. */
export const isPlainEdit = (why: string | undefined): boolean => why === UNAPPROVED.edit;

/** A mode that limits its edits cannot have an editing tool that does not say what it writes. */
export const isInMode = ({ group, needs }: Tool, mode: Mode): boolean =>
  group === undefined || (mode.groups.includes(group) && !(group === "edit" && mode.editOnly && !needs));

/** The one gate for every call. Throws a `ToolError` for what a rule forbids. */
export async function authorise(tool: Tool, args: unknown, call: HostCall, territory: Territory): Promise<Clearance> {
  const { mode, policy } = call;
  if (!isInMode(tool, mode)) {
    const advice = "Use switch_mode or new_task to reach a mode that has it.";
    throw new ToolError(`${call.call.name} is not available in ${mode.slug} mode. ${advice}`, "invalid");
  }
  const needs: Needs = tool.needs?.(args) ?? {};
  const { reads = [], writes = [], command } = needs;
  const isIgnored = ruleOf(policy, "ignore", territory);
  const places = new Map<string, Place>();
  const reasons: string[] = [];

  for (const path of new Set([...reads, ...writes, ...(command ? [command.cwd] : [])])) {
    const meant = await placesMeantBy(path, territory);
    const [place] = meant;
    places.set(path, place);
    if (meant.some((one) => covers(isIgnored, one)))
      throw new ToolError(`${path} is off limits: the project's ignore rules cover it.`, "denied");
    if (meant.length > 1) throw ambiguity(path, meant);
    if (place.zone === "outside" && !policy.allowOutside) reasons.push(`${place.path} is outside the workspace.`);
    if (policy.askToRead && reads.includes(path) && covers(asksToRead(policy, territory), place))
      reasons.push(`Reading ${place.path} needs approval.`);
    if (!writes.includes(path)) continue;
    assertEditable(place, mode, territory);
    if (covers(ruleOf(policy, "readOnly", territory), place))
      throw new ToolError(`${path} may not be changed: a deny rule covers it.`, "denied");
    if (covers(ruleOf(policy, "protect", territory), place)) reasons.push(`${place.path} is protected.`);
  }

  const page = await tool.hostApproval?.(args, policy);
  let findPrefixes: Clearance["findPrefixes"];
  if (command) {
    const cwd = places.get(command.cwd)?.absolute ?? territory.root;
    if (reasons.length === 0) {
      findPrefixes = async () =>
        (await import("./shell/suggest.ts")).suggestPrefixes(command.text, { policy, territory, cwd });
    }
    reasons.push(...(await judgeCommand({ text: command.text, cwd }, policy, territory)));
  } else if (tool.hostApproval) {
    if (page) reasons.push(page.why);
  } else if (tool.group && tool.group !== "read" && !needs.preapproved && !policy.allow.includes(tool.group)) {
    reasons.push(UNAPPROVED[tool.group]);
  }
  return { places, findPrefixes, host: page?.host, why: reasons[0] && [...new Set(reasons)].join(" ") };
}

function assertEditable(place: Place, { slug, editOnly }: Mode, { root }: Territory): void {
  if (!editOnly || place.zone === "scratch") return;
  const path = place.zone === "workspace" ? place.path : relative(root, place.absolute);
  if (new RegExp(editOnly.fileRegex).test(path)) return;
  const allowed = `paths that match ${editOnly.fileRegex}${editOnly.description ? ` (${editOnly.description})` : ""}`;
  throw new ToolError(`${slug} mode may edit only ${allowed}, and ${path} does not.`, "denied");
}
