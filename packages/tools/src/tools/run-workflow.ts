import type { Project } from "@troupe/project";
import { ApprovalGroup, UsageError, workflowArgs } from "@troupe/protocol";
import * as z from "zod";
import { diffOf } from "../files/diff.ts";
import { ToolError } from "../outcome.ts";
import { tool } from "../tool.ts";

export const GUIDE_SKILL = "workflows";

/** A workflow starts subtasks, so it is not to be had without them. */
export const hasWorkflows = ({ settings: { disabledTools = [] } }: Project): boolean =>
  !disabledTools.includes("new_task") && !disabledTools.includes("run_workflow");

const Parameters = z.object({
  script: z.string().optional(),
  name: z.string().optional().describe("Of a saved workflow, in place of script"),
  args: z.string().optional().describe("JSON, or plain text"),
  task_id: z.string().optional().describe("An earlier run, whose finished steps are reused"),
});

export const runWorkflow = (project: Project) =>
  tool({
    name: "run_workflow",
    description: `Run a script that drives many agents, for a large fan-out or loop. To write one, first load the skill "${GUIDE_SKILL}".`,
    parameters: Parameters,
    mend: (call) => (typeof (call.args ?? "") === "string" ? call : { ...call, args: JSON.stringify(call.args) }),
    kind: "subtask",
    usesFolder: false,

    async plan({ script, name, args, task_id: taskId }, { call }) {
      if (!script === !name) throw new ToolError("Give either script or name.", "invalid");
      const source = await sourceOf(project, script ? { script } : { name: name ?? "" });
      const delegation = {
        workflow: { source, args: args === undefined ? undefined : workflowArgs(args) },
        ...(taskId && { taskId }),
      };
      if (ApprovalGroup.options.every((group) => group === "web" || call.policy.allow.includes(group))) {
        return { step: "delegate", delegation };
      }
      const place = { path: source.path ?? `${source.name}.js` };
      const diff = diffOf([{ place, before: null, after: Buffer.from(source.text ?? "") }]);
      return { step: "delegate", delegation, approval: { reason: "approval", why: "Workflows need approval.", diff } };
    },
  });

async function sourceOf(project: Project, what: { script: string } | { name: string }) {
  const { findWorkflow, sourceOfText } = await import("@troupe/workflows/catalogue");
  try {
    const { path, text } = "script" in what ? { path: undefined, text: what.script } : findWorkflow(project, what.name);
    return sourceOfText(path, text).source;
  } catch (error) {
    throw error instanceof UsageError ? new ToolError(error.message, "invalid") : error;
  }
}
