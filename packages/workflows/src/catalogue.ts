import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isWorkflowPath, type Project, type SavedWorkflow } from "@troupe/project";
import { parseWorkflow } from "@troupe/project/workflow-file";
import { UsageError, type WorkflowSource } from "@troupe/protocol";
import type { Script } from "./script/program.ts";

/** The bundle has a copy of this folder beside its chunks. */
const BUILT_IN = fileURLToPath(new URL("./workflows", import.meta.url));

const builtIn = (): SavedWorkflow[] =>
  readdirSync(BUILT_IN)
    .filter(isWorkflowPath)
    .flatMap((name) => {
      const path = join(BUILT_IN, name);
      const text = readFileSync(path, "utf8");
      const file = parseWorkflow(path, text);
      if (file?.kind !== "script") return [];
      return { name: file.name, kind: file.kind, source: "built-in", description: file.description, path, text };
    });

/** Every workflow that has a name. A saved one replaces the built-in one of its name. */
export const listWorkflows = ({ workflows }: Project): SavedWorkflow[] => [
  ...workflows,
  ...builtIn().filter(({ name }) => !workflows.some((saved) => saved.name === name)),
];

export function findWorkflow(project: Project, name: string): SavedWorkflow {
  const all = listWorkflows(project);
  const found = all.find((workflow) => workflow.name === name);
  if (found) return found;
  const skipped = project.sources
    .filter(({ kind, skipped }) => kind === "workflow" && skipped)
    .map(({ file, name, skipped }) => ` Skipped ${name ?? file}: ${skipped}.`);
  const names = all.map((workflow) => workflow.name).join(", ");
  throw new UsageError(`There is no workflow "${name}". Workflows: ${names}.${skipped.join("")}`);
}

const SCRIPT_FORM = "a script starts with `export const meta = { name, description }`";

/** Reads a workflow without running any of it. Text with no path comes from a model, and may only be a script. */
export function sourceOfText(path: string | undefined, text: string): { source: WorkflowSource; script?: Script } {
  const file = path ?? "script";
  const parsed = parseWorkflow(file, text);
  if (parsed?.kind === "script") {
    const { kind, name, description, phases, body } = parsed;
    return { source: { kind, name, description, phases, path, text }, script: { file, body } };
  }
  if (path === undefined) throw new UsageError(`${file}:1: ${SCRIPT_FORM}, and has no default export.`);
  if (!parsed) throw new UsageError(`${file}:1: ${SCRIPT_FORM}, and a statechart is a default export.`);
  return { source: { ...parsed, path, text } };
}

/** For a model: how to write a workflow, and which ones there are. */
export function authoringGuide(project: Project): string {
  const entries = listWorkflows(project).map(({ name, description, whenToUse }) =>
    `- ${name}: ${description ?? "A statechart"} ${whenToUse ?? ""}`.trim(),
  );
  return `${readFileSync(join(BUILT_IN, "guide.md"), "utf8")}\n## Ready to run by name\n\n${entries.join("\n")}`;
}
