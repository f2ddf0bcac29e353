import { systemPrompt } from "@troupe/context";
import { fitRules } from "@troupe/project";
import type { ModelRequest, TaskState } from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import { modeOf, type RunContext } from "../run/context.ts";

type Prefix = Pick<ModelRequest, "system" | "tools" | "cacheKey">;

/** A task keeps its system prompt and tools until it switches mode, even if the project's files change meanwhile. */
export function ensurePrefix({ state, log, feed, project, host, providers }: RunContext, task: TaskState): Prefix {
  if (task.prefix === undefined) {
    const mode = modeOf(project, task.mode);
    const applying = project.rules.filter((rule) => !rule.paths && (rule.mode ?? mode.slug) === mode.slug);
    const { rules, warnings } = fitRules(applying, providers.infoOf(task.model).contextWindow);
    for (const warning of warnings) feed.warn(state.rootId, warning);
    const made = {
      system: systemPrompt({ mode, project: { ...project, rules } }),
      tools: host.specs(mode, task.model),
    };
    const hash = hashOf(JSON.stringify(made)).slice(0, 32);
    if (!state.prefixes.has(hash)) log.record({ type: "prefix.defined", taskId: task.id, hash, ...made });
    log.record({ type: "task.configured", taskId: task.id, prefix: hash });
  }
  const cacheKey = task.prefix ?? "";
  const prefix = state.prefixes.get(cacheKey);
  if (!prefix) throw new Error(`The journal lacks the system prompt of ${task.id}.`);
  return { ...prefix, cacheKey };
}
