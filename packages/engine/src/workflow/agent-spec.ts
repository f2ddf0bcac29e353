import { type AgentType, loadAgentTypes } from "@troupe/project";
import { type AgentOptions, type ModelChoice, ReasoningEffort, type Step, type TaskState } from "@troupe/protocol";
import type { SpawnSpec } from "../children/spawn.ts";
import { ATTEMPTS } from "../delivery/check.ts";
import { checkedSchema } from "../delivery/schema.ts";
import { modeOf, type RunContext } from "../run/context.ts";

/** Claude Code's name for an agent of no special type. */
const DEFAULT_TYPE = "general-purpose";
const READ_ONLY_MODE = "ask";

/** The child that an `agent` or a `draft` asks for. Rejects with a `UsageError` if its options are wrong. */
export async function agentSpec(
  run: RunContext,
  task: TaskState,
  { kind, prompt, options }: Extract<Step, { prompt: string }>,
): Promise<SpawnSpec> {
  const { verify: command, isolation } = options;
  const isDraft = kind === "draft";
  const type = await typeOf(run, task, options.agentType);
  const { slug: mode } = modeOf(run.project, options.mode ?? type.mode ?? task.mode);
  return {
    ...{ message: prompt, mode, role: type.role },
    model: modelOf(run, task, mode, { ...options, model: options.model ?? type.model }),
    schema: await checkedSchema(options.schema),
    hold: isDraft || isolation === "worktree" || undefined,
    check: command === undefined ? undefined : { command, attempts: ATTEMPTS, reportOnly: isDraft || undefined },
  };
}

async function typeOf(
  { project, env, feed, singleFlight }: RunContext,
  task: TaskState,
  name = DEFAULT_TYPE,
): Promise<Partial<AgentType> & { mode?: string }> {
  if (name === DEFAULT_TYPE) return {};
  const mode = project.modes.find(({ slug }) => slug.toLowerCase() === name.toLowerCase())?.slug;
  if (mode) return { mode };
  const { types, problems } = await singleFlight(["agents", project.root], () => loadAgentTypes(project, env));
  const type = types.get(name);
  if (type) return { ...type, mode: type.readsOnly ? READ_ONLY_MODE : undefined };
  const unknown = `There is no mode or .claude/agents file for the agent type "${name}", so it works in ${task.mode} mode.`;
  feed.warn(task.id, [unknown, ...problems].join(" "));
  return {};
}

function modelOf({ models, feed }: RunContext, task: TaskState, mode: string, { model: name, effort }: AgentOptions) {
  const usual = models.forMode(mode, task);
  const named = name === undefined ? usual : models.named(name, usual);
  if (!named) feed.warn(task.id, `The provider ${usual.provider} has no model "${name}", so ${usual.model} is used.`);
  const { data: reasoningEffort } = ReasoningEffort.safeParse(effort);
  if (effort !== undefined && !reasoningEffort) {
    feed.warn(task.id, `The effort "${effort}" is ignored. Choose from: ${ReasoningEffort.options.join(", ")}.`);
  }
  return { ...(named ?? usual), ...(reasoningEffort && { reasoningEffort }) } satisfies ModelChoice;
}
