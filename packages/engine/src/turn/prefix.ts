import { isLean, leanTools, systemPrompt } from "@troupe/context";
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
  const { state, feed, project, providers, mcp } = run;
  if (task.prefix === undefined) {
    const mode = modeOf(project, task.mode);
    const applying = project.rules.filter((rule) => !rule.paths && (rule.mode ?? mode.slug) === mode.slug);
    const { contextWindow } = providers.infoOf(task.model);
    const { rules, warnings } = fitRules(applying, contextWindow);
    for (const warning of warnings) feed.warn(state.rootId, warning);
    const lean = isLean(mode, contextWindow);
    const system = systemPrompt({ mode, project: { ...project, rules }, servers: mcp?.statuses, lean });
    setPrefix(run, task, { system, tools: toolsFor(run, task) });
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
  setPrefix(run, task, { system: ensurePrefix(run, task).system, tools: toolsFor(run, task) });
}

function toolsFor({ host, project, providers }: RunContext, task: TaskState): ToolSpec[] {
  const mode = modeOf(project, task.mode);
  const tools = host.specs(mode, task.model);
  return isLean(mode, providers.infoOf(task.model).contextWindow) ? leanTools(tools, mode, project) : tools;
}

function setPrefix({ state, log }: RunContext, task: TaskState, made: { system: string; tools: ToolSpec[] }): void {
  const hash = hashOf(JSON.stringify(made)).slice(0, 32);
  if (!state.prefixes.has(hash)) log.record({ type: "prefix.defined", taskId: task.id, hash, ...made });
  if (task.prefix !== hash) log.record({ type: "task.configured", taskId: task.id, prefix: hash });
}
