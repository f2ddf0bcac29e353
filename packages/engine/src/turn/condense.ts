import { condensedText, condenseRequest, skillsLeftOut, userMessage } from "@troupe/context";
import type { Reply } from "@troupe/machines";
import { type Message, type TaskState, textOf } from "@troupe/protocol";
import { contextAfterCondensing } from "../hooks/around-turns.ts";
import type { RunContext } from "../run/context.ts";
import { ensurePrefix } from "./prefix.ts";
import { loadedSkills } from "./skills.ts";

const DEFAULT_PERCENT = 80;
/** Shares of the context window: for the latest turns, and for the skills and a person's words in the turns that go. */
const KEPT_SHARE = 0.25;
const SKILL_SHARE = 0.1;
const FOLLOW_UP_SHARE = 0.1;
/** Enough to choose where to cut. Whether to cut at all rests on reported usage and real tokens. */
const BYTES_PER_TOKEN = 3;
const BYTES_PER_PROSE_TOKEN = 4;
const IMAGE_TOKENS = 1600;

function textsOf(message: Message): string[] {
  if (message.role === "user") return [...message.results.map(({ text }) => text), textOf(message.parts)];
  return message.blocks.map((block) => (block.type === "call" ? JSON.stringify(block.args) : block.text));
}

function imageTokensOf(message: Message): number {
  if (message.role !== "user") return 0;
  const images = [...message.parts, ...message.results.flatMap(({ images }) => images)];
  return images.filter(({ type }) => type === "image").length * IMAGE_TOKENS;
}

const bytesOf = (texts: readonly string[]): number => texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);

const windowOf = ({ providers }: RunContext, task: TaskState): number => providers.infoOf(task.model).contextWindow;

/** Whether the next request would come too near the window's end, and there are older turns to give up. */
export async function isCrowded(run: RunContext, task: TaskState): Promise<boolean> {
  const { measured } = task;
  const unmeasured = task.messages.slice(measured?.messages);
  const texts = [...unmeasured.flatMap(textsOf), ...(measured ? [] : [JSON.stringify(ensurePrefix(run, task))])];
  const known = unmeasured.reduce((sum, message) => sum + imageTokensOf(message), measured?.tokens ?? 0);
  const bytes = bytesOf(texts);
  const likely = known + bytes / BYTES_PER_PROSE_TOKEN;
  await run.stops.during(task.id, (signal) => run.providers.learnWindow(task.model, likely, signal));
  const limit = (windowOf(run, task) * (run.project.settings.condense?.atPercent ?? DEFAULT_PERCENT)) / 100;
  // No token is shorter than a byte, so most turns need no counting.
  if (known + bytes < limit || !hasEarlierTurns(task)) return false;
  return known + (await run.tokenCounter.count(texts)) >= limit;
}

const repliesIn = (messages: readonly Message[]): number[] =>
  messages.flatMap(({ role }, index) => (role === "assistant" ? [index] : []));

export const hasEarlierTurns = ({ messages }: TaskState): boolean => repliesIn(messages).length > 1;

/**
 * The index of the first message to keep. That is always a reply, so no call is parted from its result. The last turn
 * is kept whatever its size, unless it is the only one left: then the provider has refused it.
 */
function cutOf(run: RunContext, task: TaskState): number {
  const { messages } = task;
  const [, ...candidates] = repliesIn(messages);
  let room = windowOf(run, task) * (run.compaction ? 0 : KEPT_SHARE);
  let cut = candidates.at(-1) ?? messages.length;
  for (const [index, message] of [...messages.entries()].reverse()) {
    room -= bytesOf(textsOf(message)) / BYTES_PER_TOKEN + imageTokensOf(message);
    if (room < 0) break;
    if (candidates.includes(index)) cut = index;
  }
  return cut;
}

/** Only the turns that will go, so that this request is shorter than the one that did not fit. */
export const messagesToSummarise = (run: RunContext, task: TaskState): Message[] =>
  task.messages.slice(0, cutOf(run, task));

export const withSummaryRequest = (messages: readonly Message[], focus?: string): Message[] => [
  ...messages,
  { role: "user", results: [], parts: [{ type: "text", text: condenseRequest(focus) }] },
];

export async function condense(run: RunContext, task: TaskState, reply: Reply | undefined): Promise<void> {
  const { log, providers, models } = run;
  const { id: taskId, todos } = task;
  if (reply) {
    const { tokens } = reply;
    log.record({
      type: "request.answered",
      taskId,
      adjusted: providers.adjustmentsOf(models.forSummary(task)),
      tokens,
      costUsd: reply.costUsd ?? providers.costOf(models.forSummary(task), tokens),
    });
  }
  const summary = textOf(reply?.blocks ?? []).trim() || undefined;
  const kept = task.messages.slice(cutOf(run, task));
  const text = [
    // When this summary failed, the one before it is still the best account of the turns that it covered.
    ...(!summary && task.summary ? [condensedText({ summary: task.summary, todos: [] })] : []),
    condensedText({ summary, todos }),
    ...skillsToRepeat(run, task, kept),
    ...followUpsToRepeat(run, task, kept),
    ...(await contextAfterCondensing(run, task)),
  ].join("\n");
  log.record({ type: "history.condensed", taskId, text, kept: kept.length, summary });
  await log.commit();
}

/** A summary would keep a skill's gist and lose its rules. Those that do not fit are named, to be loaded again. */
function skillsToRepeat(run: RunContext, task: TaskState, kept: readonly Message[]): string[] {
  const visible = [...(task.opening ? [task.opening] : []), ...kept].flatMap(textsOf).join("\n");
  let room = windowOf(run, task) * SKILL_SHARE * BYTES_PER_TOKEN;
  const repeated: string[] = [];
  const leftOut: string[] = [];
  for (const { name, asLoaded, asRepeated } of loadedSkills(task, run.state.seq).reverse()) {
    if (visible.includes(asLoaded)) continue;
    const bytes = Buffer.byteLength(asRepeated);
    if (bytes > room) leftOut.unshift(name);
    else {
      room -= bytes;
      repeated.unshift(asRepeated);
    }
  }
  return leftOut.length > 0 ? [...repeated, skillsLeftOut(leftOut)] : repeated;
}

/** The latest things that a person said in the turns that go, word for word: no summary is trusted with those. */
function followUpsToRepeat(run: RunContext, task: TaskState, kept: readonly Message[]): string[] {
  const visible = kept.flatMap(textsOf).join("\n");
  let room = windowOf(run, task) * FOLLOW_UP_SHARE * BYTES_PER_TOKEN;
  const repeated: string[] = [];
  for (const said of task.followUps.map(userMessage).reverse()) {
    if (visible.includes(said)) continue;
    room -= Buffer.byteLength(said);
    if (room < 0) break;
    repeated.unshift(said);
  }
  return repeated;
}
