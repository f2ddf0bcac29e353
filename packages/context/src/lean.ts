// All tools and their instructions take a third of a window of 8,192 tokens, and a model that small mixes up their
// parameters. So it is offered only what it needs to do a job itself.
import { modelSkillsFor, type Project } from "@troupe/project";
import type { Mode, ToolSpec } from "@troupe/protocol";

const SMALLEST_FULL_WINDOW = 16_000;

const LEFT_OUT = [
  ...["new_task", "review_task", "run_workflow", "switch_mode"],
  ...["update_todo_list", "codebase_search", "web_fetch"],
];

/** A mode that cannot both edit and run commands may have to hand work on, so it keeps every tool. */
export const isLean = ({ groups, editOnly }: Mode, contextWindow: number): boolean =>
  contextWindow < SMALLEST_FULL_WINDOW && groups.includes("edit") && groups.includes("command") && !editOnly;

export function leanTools(tools: readonly ToolSpec[], mode: Mode, project: Project): ToolSpec[] {
  const hasSkills = modelSkillsFor(project, mode.slug).length > 0;
  return tools.filter(({ name }) => !LEFT_OUT.includes(name) && (name !== "skill" || hasSkills));
}
