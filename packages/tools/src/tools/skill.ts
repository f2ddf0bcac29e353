import { commandText, modelSkillsFor, type Project } from "@troupe/project";
import { pathWithin } from "@troupe/workspace";
import * as z from "zod";
import { ok, ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";
import { GUIDE_SKILL, hasWorkflows } from "./run-workflow.ts";

const Parameters = z.object({ skill: z.string(), args: z.string().optional() });

export const skill = (project: Project) =>
  tool({
    name: "skill",
    description: "Load the instructions of a skill.",
    parameters: Parameters,
    kind: "read",
    usesFolder: false,
    offered: ({ mode }) => hasWorkflows(project) || modelSkillsFor(project, mode.slug).length > 0,

    async run({ skill: wanted, args }, { call: { mode } }) {
      const skills = modelSkillsFor(project, mode.slug);
      const found = skills.find(({ name }) => name === wanted);
      if (found) return ok(instructionsOf(project, found, args));
      // The one built-in skill is in no list: `run_workflow` names it.
      if (wanted === GUIDE_SKILL) return ok((await import("@troupe/workflows/catalogue")).authoringGuide(project));
      const names = skills.map(({ name }) => name).join(", ") || "none";
      throw new ToolError(`There is no skill "${wanted}" in ${mode.slug} mode. Skills: ${names}.`);
    },
  });

/** A folder in the workspace is given as a relative path, which is right in a subtask's copy too. */
export function instructionsOf({ root }: Project, { body, folder }: { body: string; folder?: string }, args?: string) {
  const shown = folder && (pathWithin(root, folder) ?? folder);
  const where = shown && `Paths in these instructions are relative to ${shown}/`;
  const text = commandText({ body, folder: shown }, args) || "(It has no text.)";
  return [where, args && `Arguments: ${args}`, text].filter(Boolean).join("\n\n");
}
