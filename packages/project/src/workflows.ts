import { relative } from "node:path";
import { messageOf } from "@troupe/protocol";
import { hashFile, hashOf } from "@troupe/workspace";
import type { ConfigFolder } from "./config-folder.ts";
import { locationsOf } from "./conventions.ts";
import { filesUnder } from "./files.ts";
import { hashOfLines } from "./trust-store.ts";

export interface SavedWorkflow {
  name: string;
  kind: "script" | "machine";
  source: "built-in" | "global" | "project";
  description?: string;
  whenToUse?: string;
  path: string;
  text: string;
}

/** Whether this is the path of a workflow, as opposed to a name. */
export const isWorkflowPath = (text: string): boolean => /\.m?js$|(?<!\.d)\.ts$/.test(text);

const MAX_FOLDER_ENTRIES = 20_000;

/** By name. Of two with one name, the later wins: the project's over the user's, then `.troupe` over `.claude`. */
export async function loadWorkflows(config: ConfigFolder, dirs: readonly ConfigFolder[]): Promise<SavedWorkflow[]> {
  const folders = new Map([[config.path("workflows"), config]]);
  for (const { dir, path } of locationsOf("workflows", dirs)) folders.set(path, dir);
  const workflows = new Map<string, SavedWorkflow>();
  for (const [folder, dir] of folders) {
    const found = await workflowsIn(dir, folder);
    const runsMachines = dir.source === "global" || (await areMachinesTrusted(dir, folder, found));
    for (const workflow of found.filter(({ kind }) => kind === "script" || runsMachines)) {
      dir.report.loaded("workflow", workflow.path, workflow.name);
      workflows.set(workflow.name, workflow);
    }
  }
  return [...workflows.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function workflowsIn(dir: ConfigFolder, folder: string): Promise<SavedWorkflow[]> {
  const found: SavedWorkflow[] = [];
  for (const path of (await dir.entries("workflow", folder)).filter(isWorkflowPath)) {
    const text = await dir.text("workflow", path);
    if (text === undefined) continue;
    const { parseWorkflow } = await import("./workflow-file.ts");
    try {
      const file = parseWorkflow(dir.report.label(path), text);
      const about = file?.kind === "script" && { description: file.description, whenToUse: file.whenToUse };
      if (file) found.push({ name: file.name, kind: file.kind, source: dir.source, ...about, path, text });
      else dir.report.skipped("workflow", path, "it exports neither `meta` nor a default");
    } catch (error) {
      dir.report.rejected("workflow", path, messageOf(error));
    }
  }
  return found;
}

/** A script can do only what its steps are allowed to. A machine runs as the user, and may import what lies beside it. */
async function areMachinesTrusted({ report }: ConfigFolder, folder: string, found: readonly SavedWorkflow[]) {
  const names = found.filter(({ kind }) => kind === "machine").map(({ name }) => name);
  if (names.length === 0) return false;
  try {
    const hash = report.trusted ? await hashOfAllButScripts(folder, found) : null;
    return report.grants("workflow", folder, `statecharts (${names.join(", ")})`, hash);
  } catch (error) {
    report.unreadable("workflow", folder, error);
    return false;
  }
}

async function hashOfAllButScripts(folder: string, found: readonly SavedWorkflow[]): Promise<string> {
  const lines: string[] = [];
  for (const path of await filesUnder(folder, MAX_FOLDER_ENTRIES)) {
    const workflow = found.find((one) => one.path === path);
    if (workflow?.kind === "script") continue;
    lines.push(JSON.stringify([relative(folder, path), workflow ? hashOf(workflow.text) : await hashFile(path)]));
  }
  return hashOfLines(lines);
}
