import {
  commandNotice,
  environmentDetails,
  type Facts,
  findToolchains,
  gitStatus,
  reminder,
  schemaNotice,
  userMessage,
} from "@troupe/context";
import { mistakeOf, type Outcome, type Part, type TaskState } from "@troupe/protocol";
import { listFiles } from "@troupe/workspace";
import { filter, map, startWith } from "rxjs";
import { folderToRead } from "../folders/copies.ts";
import { contextOfTurn, mayCondense, screenMessages } from "../hooks/around-turns.ts";
import type { RunContext } from "../run/context.ts";
import { isCrowded } from "./condense.ts";
import { watchEditor } from "./editor.ts";
import { avoidOverloadedModel } from "./fallback.ts";
import { readAttachments } from "./mentions.ts";
import { newRules } from "./rules.ts";
import { watchSeenFiles } from "./stale.ts";

const text = (content: string): Part => ({ type: "text", text: content });

/** What each task was last told of its files and of the editor. A run has its own states, so this lasts for one run. */
const watchers = new WeakMap<
  TaskState,
  { staleFiles: ReturnType<typeof watchSeenFiles>; editorNews: ReturnType<typeof watchEditor> }
>();

function watchersOf(run: RunContext, task: TaskState) {
  const found = watchers.get(task) ?? { staleFiles: watchSeenFiles(task), editorNews: watchEditor(run, task) };
  watchers.set(task, found);
  return found;
}

export const awaitMessage = ({ log }: RunContext, task: TaskState) =>
  log.recorded$.pipe(
    startWith(undefined),
    filter(() => task.queued.length > 0),
    map(() => ({ type: "message.queued" as const })),
  );

export async function prepare(run: RunContext, task: TaskState): Promise<{ crowded: boolean }> {
  // Halted while starting, a task must not be given a prefix that lacks the tools which were still loading.
  if (run.stops.halted) return { crowded: false };
  avoidOverloadedModel(run, task);
  // After a resume or a condense the turn may be closed already, and is then sent as it is.
  if (task.reply || task.queued.length > 0) await closeTurn(run, task);
  if (task.messages.length === 0 && !run.stops.kindFor(task.id)) {
    run.stops.halt({ status: "failed", error: "The task has no message, since a hook blocked it. Send another." });
  }
  return { crowded: !run.stops.halted && (await isCrowded(run, task)) && (await mayCondense(run, task, "auto")) };
}

async function closeTurn(run: RunContext, task: TaskState): Promise<void> {
  const { staleFiles, editorNews } = watchersOf(run, task);
  const messages = await screenMessages(run, task);
  // A message that a hook has not finished with stays queued.
  if (run.project.hooks.length > 0 && run.stops.kindFor(task.id)) return;
  const seen: Outcome["seen"] = {};
  const warnings: string[] = [];
  const mistake = mistakeOf(task);
  const objection = task.reply?.objection ?? (mistake && reminder(mistake));
  // After calls, all of this travels in the last result, where only the details are known to come from Troupe.
  const followsResults = Boolean(task.reply?.calls.length);
  const parts = objection && !followsResults ? [text(objection)] : [];
  for (const { text: words, images = [], commands = [] } of messages) {
    parts.push(...commands.map(commandNotice).map(text));
    parts.push(text(userMessage(words)), ...images, ...(await readAttachments(run, task, words, { seen, warnings })));
  }
  parts.push(...[...(await newRules(run, task, seen)), ...contextOfTurn(task)].map(text));
  // Told here and not in the tool, so that tasks share one prefix whatever their schemas.
  if (task.delivery.schema && messages.length > 0) parts.push(text(schemaNotice(task.delivery.schema)));
  const details = environmentDetails({
    now: run.clock.now(),
    mode: task.mode,
    model: task.model.model,
    costUsd: task.usage.costUsd,
    todos: task.todos,
    background: await run.host.background(task.id),
    staleFiles: run.folders.exists(task.id) ? await staleFiles(run.folders.of(task.id).root) : [],
    reminder: followsResults ? objection : undefined,
    editor: await editorNews(),
    first: task.opening ? undefined : await firstFacts(run, task),
  });
  parts.push(text(details));
  run.log.record({
    type: "turn.prepared",
    taskId: task.id,
    parts,
    messages: messages.length,
    seen,
    ...(warnings.length > 0 && { warnings }),
  });
  for (const warning of warnings) run.feed.warn(task.id, warning);
}

async function firstFacts(run: RunContext, task: TaskState): Promise<Facts["first"]> {
  const { root } = await folderToRead(run, task.id);
  // Siblings start from the same files, so one look serves them all.
  const overview = run.singleFlight(["overview", root, run.project.ignore], () => loadOverview(run, root));
  // The SDK loads while git and ripgrep look.
  run.providers.prepare(task.model);
  if (task.id === run.state.rootId && task.model.temperature !== run.providers.modelOf(task.model).temperature) {
    run.feed.warn(task.id, `${task.model.model} takes no temperature, or none while it reasons, so it is left out.`);
  }
  return {
    workspace: run.folders.of(task.id).root,
    scratchDir: run.host.scratchDir(task.id),
    platform: process.platform,
    isSubtask: task.id !== run.state.rootId,
    inCopy: task.isolation !== undefined,
    ...(await overview),
  };
}

async function loadOverview(run: RunContext, root: string) {
  const { ignore } = run.project;
  const [{ entries, truncated }, status, toolchains] = await Promise.all([
    listFiles(root, { recursive: true, ignore }),
    gitStatus(root, { env: run.env, ignore }),
    findToolchains(root, ignore),
  ]);
  return { files: entries, moreFiles: truncated, gitStatus: status, toolchains };
}
