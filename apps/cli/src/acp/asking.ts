import { awaitsPerson, callOf, type Decision, messageOf, openReviewOf, type TreeState, taskOf } from "@troupe/protocol";
import type { Diff } from "@troupe/runtime";
import { ACCEPT, DISCARD, type OpenReview, parsePatch, reviewsOf, sendBack, type Wait } from "@troupe/view";
import type { Editor, Question } from "./editor.ts";
import type { OpenQuestion } from "./questions.ts";
import type { Setting } from "./setting.ts";
import { asked, reviewCall, toolCallIdOf } from "./tool-calls.ts";

interface Host {
  words: Setting["words"];
  diff(taskId: string): Promise<Diff>;
  decide(taskId: string, callId: string, decision: Decision): Promise<unknown>;
  /** The editor gave no decision. */
  cancel(): void;
  /** `missingReasons` has grown. */
  needsReason(): void;
}

/** `later` is for work that is sent back, with a reason that the next prompt is to give. */
type Reply = Decision | "later" | undefined;

/** Puts a tree's approvals and reviews to the editor, and its questions too if the editor has forms. */
export class Asking {
  readonly #editor: Editor;
  readonly #tree: TreeState;
  readonly #host: Host;
  readonly #open = new Map<string, { taskId: string; callId: string; request: AbortController }>();
  /** The ids of the reviews whose reply was `later`. */
  readonly #sentBack = new Set<string>();

  constructor(editor: Editor, tree: TreeState, host: Host) {
    this.#editor = editor;
    this.#tree = tree;
    this.#host = host;
  }

  /** A question for each review in which the person chose to send the work back, and has not said why. */
  get missingReasons(): OpenQuestion[] {
    const { whatToChange, nextMessage } = this.#host.words.review;
    return reviewsOf(this.#tree)
      .filter(({ review }) => this.#sentBack.has(review.reviewId))
      .map(({ taskId, review }) => ({
        ...openEnded(`${whatToChange(taskId)} ${nextMessage}`),
        ...{ taskId, callId: review.reviewId, isReview: true },
      }));
  }

  /** Asks about the call, or without one about the task's work, if that waits for a person. */
  ask(taskId: string, callId: string | undefined): void {
    const task = taskOf(this.#tree, taskId);
    const state = callId === undefined ? undefined : callOf(task, callId);
    const review = openReviewOf(task);
    if (state && awaitsPerson(state) && (state.ask.reason === "approval" || this.#editor.hasForms)) {
      void this.#put(taskId, state.call.id, (withdrawn) => this.#askCall({ taskId, ...state }, withdrawn));
    } else if (review && !this.#sentBack.has(review.reviewId)) {
      void this.#put(taskId, review.reviewId, (withdrawn) => this.#askReview({ taskId, review }, withdrawn));
    }
  }

  /** Withdraws the requests that wait no longer, such as those that someone has decided elsewhere. */
  withdrawSettled(): void {
    for (const [key, { taskId, callId, request }] of this.#open) {
      const task = taskOf(this.#tree, taskId);
      const state = callOf(task, callId);
      if (state ? awaitsPerson(state) : openReviewOf(task)?.reviewId === callId) continue;
      request.abort();
      this.#open.delete(key);
    }
  }

  withdrawAll(): void {
    for (const { request } of this.#open.values()) request.abort();
    this.#open.clear();
  }

  /** So that the prompt after a cancel is not taken for a reason. Those reviews are asked again. */
  forgetSentBack(): void {
    this.#sentBack.clear();
  }

  async #put(taskId: string, callId: string, ask: (withdrawn: AbortSignal) => Promise<Reply>): Promise<void> {
    const editor = this.#editor;
    const key = toolCallIdOf(taskId, callId);
    if (this.#open.has(key)) return;
    const request = new AbortController();
    this.#open.set(key, { taskId, callId, request });
    const reply = await ask(request.signal).catch((error): Reply => {
      if (!request.signal.aborted) editor.warn(`The editor could not ask you, so the turn stops. ${messageOf(error)}`);
      return undefined;
    });
    if (request.signal.aborted) return;
    if (!reply) return this.#host.cancel();
    if (reply === "later") {
      this.#sentBack.add(callId);
      return this.#host.needsReason();
    }
    await this.#host.decide(taskId, callId, reply).catch((error) => editor.warn(messageOf(error)));
  }

  #askCall({ taskId, call, ask }: Wait, withdrawn: AbortSignal): Promise<Reply> {
    return ask.reason === "approval"
      ? this.#editor.approve(asked(taskOf(this.#tree, taskId), call, ask), ask, withdrawn)
      : this.#editor.answer(toolCallIdOf(taskId, call.id), ask, withdrawn);
  }

  async #askReview({ taskId, review }: OpenReview, withdrawn: AbortSignal): Promise<Reply> {
    const editor = this.#editor;
    const { words } = this.#host;
    const { patch } = await this.#host.diff(taskId);
    withdrawn.throwIfAborted();
    const call = reviewCall(taskOf(this.#tree, taskId), review, words, parsePatch(new TextDecoder().decode(patch)));
    const choice = await editor.review(call, words, withdrawn);
    if (choice !== "sendBack") return choice && { accept: ACCEPT, discard: DISCARD }[choice];
    if (!editor.hasForms) return "later";
    const given = await editor.answer(call.toolCallId, openEnded(words.review.whatToChange(taskId)), withdrawn);
    return sendBack(given.type === "answer" ? given.text : "") ?? "later";
  }
}

const openEnded = (question: string): Question => ({ reason: "question", question, suggestions: [] });
