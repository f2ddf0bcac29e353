import { agentSlug, matchesName } from "@troupe/project";
import { answerOf, type Hook, type HookAnswer, type HookEvent, type TaskState } from "@troupe/protocol";
import { hashOf } from "@troupe/workspace";
import { runJournalledCommand } from "../folders/journalled-command.ts";
import { runUserCommand } from "../folders/user-commands.ts";
import type { RunContext } from "../run/context.ts";
import { loadedSkills } from "../turn/skills.ts";

/** Nothing can interrupt a hook that runs as the run ends, so it gets little time unless it asks for more. */
const SESSION_END_SECONDS = 10;

/** The task's hooks for an event. With `names`, only those whose matcher takes one of them. */
export function hooksFor(
  { project, state }: RunContext,
  task: TaskState,
  event: HookEvent,
  names?: readonly string[],
): Hook[] {
  return project.hooks.filter(({ matcher, mode, skill, ...hook }) => {
    // In a subagent's own file, `Stop` means its stop, wherever it runs.
    const isOwnStop = mode !== undefined && hook.event === "Stop" && event === "SubagentStop";
    return (
      (hook.event === event || isOwnStop) &&
      (names?.some((name) => matchesName(matcher, name)) ?? true) &&
      (mode === undefined || mode === task.mode) &&
      (skill === undefined || loadedSkills(task, state.seq).some(({ name }) => name === skill))
    );
  });
}

/**
 * Runs hooks one after the other, and gives their answers. `occasion` tells this from all else that they run for in the
 * task's turn, so that after a resume a stored result stands in for a second run. A task that has to stop runs none.
 */
export async function runHooks(
  run: RunContext,
  task: TaskState,
  hooks: readonly Hook[],
  occasion: string,
  input: object,
): Promise<HookAnswer[]> {
  const answers: HookAnswer[] = [];
  for (const hook of new Map(hooks.map((one) => [one.command, one])).values()) {
    const { event } = hook;
    const key = hashOf(JSON.stringify([event, occasion, hook.command])).slice(0, 16);
    const isNew = !task.hookResults.has(key);
    // A task's reads overlap, and so do a workflow's steps. Its hooks take turns.
    if (isNew) await run.folders.mergeLock.run(() => runHook(run, task, hook, key, input), `${task.id} hooks`);
    const result = task.hookResults.get(key);
    if (!result) continue;
    const answer = answerOf(event, result);
    answers.push(answer);
    // Only once, or the task could never be resumed. At a stop it only overrules the other hooks.
    if (isNew && answer.stopReason && !/Stop$/.test(event)) {
      run.stops.halt({ status: "failed", error: `A ${event} hook stopped the task: ${answer.stopReason}` });
    }
  }
  return answers;
}

async function runHook(run: RunContext, task: TaskState, hook: Hook, key: string, input: object): Promise<void> {
  const { event, command, timeoutSeconds = event === "SessionEnd" ? SESSION_END_SECONDS : undefined } = hook;
  const { state, folders, project } = run;
  const isLast = event === "SessionEnd";
  if (!isLast && run.stops.kindFor(task.id)) return;
  // A root that worked in a copy has none by the end.
  const folder = isLast && !folders.exists(task.id) ? { root: project.root, originals: [] } : folders.of(task.id);
  const stdin = JSON.stringify({
    session_id: state.rootId,
    // Many hooks open this, and the journal is not in the form that they would look for.
    transcript_path: "/dev/null",
    cwd: folder.root,
    permission_mode: "default",
    hook_event_name: event,
    ...(task.id !== state.rootId && { agent_id: task.id, agent_type: agentTypeOf(run, task) }),
    ...input,
  });
  const variables = { CLAUDE_PROJECT_DIR: folder.root, TROUPE_HOOK_EVENT: event };
  const placed = { command, variables, stdin, timeoutSeconds, hook: { event, key } };
  await (isLast ? runJournalledCommand : runUserCommand)(run, task, "hook", { ...placed, folder });
}

/** A subagent's own name, where its mode's slug had to differ from that. */
export function agentTypeOf({ project }: RunContext, { mode }: TaskState): string {
  const { name = mode } = project.modes.find(({ slug }) => slug === mode) ?? {};
  return agentSlug(name) === mode && mode.endsWith("-agent") ? name : mode;
}

/** What these answers object to, if anything. */
export const objectionIn = (answers: readonly HookAnswer[]): string | undefined =>
  answers.flatMap(({ objection }) => objection ?? []).join("\n") || undefined;
