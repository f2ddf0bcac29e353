import { agentSlug } from "@troupe/project";
import { type AgentOptions, type ModelChoice, ReasoningEffort, type Step, type TaskState } from "@troupe/protocol";
import { modelForChild, type SpawnSpec } from "../children/spawn.ts";
import { ATTEMPTS } from "../delivery/check.ts";
import { checkedSchema } from "../delivery/schema.ts";
import { modeOf, type RunContext } from "../run/context.ts";

/** Claude Code's name for an agent of no special type. */
const DEFAULT_TYPE = "general-purpose";

/** The child that an `agent` or a `draft` asks for. Rejects with a `UsageError` if its options are wrong. */
export async function agentSpec(
  run: RunContext,
  task: TaskState,
  { kind, prompt, options }: Extract<Step, { prompt: string }>,
): Promise<SpawnSpec> {
  const { verify: command, isolation } = options;
  const isDraft = kind === "draft";
  const { slug: mode } = modeOf(run.project, options.mode ?? modeForType(run, task, options.agentType));
  return {
    message: prompt,
    mode,
    model: modelOf(run, task, mode, options),
    schema: await checkedSchema(options.schema),
    hold: isDraft || isolation === "worktree" || undefined,
    check: command === undefined ? undefined : { command, attempts: ATTEMPTS, reportOnly: isDraft || undefined },
  };
}

function modeForType({ project, feed }: RunContext, task: TaskState, name = DEFAULT_TYPE): string {
  const [mode] = [agentSlug(name), name.toLowerCase()].flatMap((wanted) =>
    project.modes.filter(({ slug }) => slug.toLowerCase() === wanted),
  );
  if (!mode && name !== DEFAULT_TYPE) {
    const lack = `There is no mode or .claude/agents file for the agent type "${name}"`;
    feed.warn(task.id, `${lack}, so it works in ${task.mode} mode.`);
  }
  return mode?.slug ?? task.mode;
}

function modelOf(run: RunContext, task: TaskState, mode: string, { model: name, effort }: AgentOptions) {
  const { models, feed } = run;
  const usual = modelForChild(run, task, mode);
  const named = name === undefined ? usual : models.named(name, usual);
  if (!named) feed.warn(task.id, `The provider ${usual.provider} has no model "${name}", so ${usual.model} is used.`);
  const { data: reasoningEffort } = ReasoningEffort.safeParse(effort);
  if (effort !== undefined && !reasoningEffort) {
    feed.warn(task.id, `The effort "${effort}" is ignored. Choose from: ${ReasoningEffort.options.join(", ")}.`);
  }
  return { ...(named ?? usual), ...(reasoningEffort && { reasoningEffort }) } satisfies ModelChoice;
}
