import { systemPrompt } from "@troupe/context";
import { fitRules } from "@troupe/project";
import type { ModelRequest, TaskState, ToolSpec } from "@troupe/protocol";
import type { McpServers } from "@troupe/tools";
import { hashOf } from "@troupe/workspace";
import { modeOf, type RunContext } from "../run/context.ts";

type Prefix = Pick<ModelRequest, "system" | "tools" | "cacheKey">;

/** The list that each task's tools were last compared with. A run has its own states, so this lasts for one run. */
const mcpToolsOf = new WeakMap<TaskState, McpServers["tools"]>();

/** A task keeps its system prompt and tools until it switches mode, even if the project's files change meanwhile. */
export function ensurePrefix(run: RunContext, task: TaskState): Prefix {
  const { state, feed, project, host, providers, mcp } = run;
  if (task.prefix === undefined) {
    const mode = modeOf(project, task.mode);
    const applying = project.rules.filter((rule) => !rule.paths && (rule.mode ?? mode.slug) === mode.slug);
    const { rules, warnings } = fitRules(applying, providers.infoOf(task.model).contextWindow);
    for (const warning of warnings) feed.warn(state.rootId, warning);
    const system = systemPrompt({ mode, project: { ...project, rules }, servers: mcp?.statuses });
    setPrefix(run, task, { system, tools: host.specs(mode, task.model) });
    if (mcp) mcpToolsOf.set(task, mcp.tools);
  }
  const cacheKey = task.prefix ?? "";
  const prefix = state.prefixes.get(cacheKey);
  if (!prefix) throw new Error(`The journal lacks the system prompt of ${task.id}.`);
  return { ...prefix, cacheKey };
}

/** The one exception: when an MCP server changes its tools during a run, the next request offers the new ones. */
export async function followToolChanges(run: RunContext, task: TaskState, mcp: McpServers): Promise<void> {
  const known = mcpToolsOf.get(task) ?? mcp.tools;
  await run.stops.during(task.id, (signal) => mcp.refresh(signal));
  mcpToolsOf.set(task, mcp.tools);
  if (known === mcp.tools || task.prefix === undefined) return;
  const tools = run.host.specs(modeOf(run.project, task.mode), task.model);
  setPrefix(run, task, { system: ensurePrefix(run, task).system, tools });
}

function setPrefix({ state, log }: RunContext, task: TaskState, made: { system: string; tools: ToolSpec[] }): void {
  const hash = hashOf(JSON.stringify(made)).slice(0, 32);
  if (!state.prefixes.has(hash)) log.record({ type: "prefix.defined", taskId: task.id, hash, ...made });
  if (task.prefix !== hash) log.record({ type: "task.configured", taskId: task.id, prefix: hash });
}
