import { isDeepStrictEqual } from "node:util";
import { McpEntry, ModeEntry } from "@troupe/project/config-files";
import type * as z from "zod";
import { offer, type Plan } from "./plan.ts";

const firstFault = ({ issues: [issue] }: z.ZodError) => [...(issue?.path ?? []), issue?.message].join(": ");

export function addModes(plan: Plan, entries: readonly unknown[]): void {
  const keys = Array.isArray(plan.modes.get()) ? [] : ["customModes"];
  for (const entry of entries) {
    const slug = Object(entry).slug;
    const { data: mode, error } = ModeEntry.safeParse(entry);
    const present = [plan.modes.get(...keys)].flat().find((other) => Object(other).slug === slug);
    if (error) plan.skipped.push(`mode "${slug}": ${firstFault(error)}`);
    else if (!present) {
      plan.modes.append(keys, entry);
      plan.added.push(`mode "${slug}"`);
    } else if (!isDeepStrictEqual(ModeEntry.safeParse(present).data, mode)) {
      plan.skipped.push(`mode "${slug}": yours is kept`);
    }
  }
}

export function addServers(plan: Plan, servers: Readonly<Record<string, unknown>>): void {
  for (const [name, entry] of Object.entries(servers)) {
    const what = `MCP server "${name}"`;
    const { error } = McpEntry.safeParse(entry);
    if (error) plan.skipped.push(`${what}: ${firstFault(error)}`);
    else offer(plan, plan.servers, ["mcpServers", name], entry, what);
  }
}
