import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isWorkflowPath, type Project, type SavedWorkflow } from "@troupe/project";
import { parseWorkflow } from "@troupe/project/workflow-file";
import { UsageError } from "@troupe/protocol";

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
