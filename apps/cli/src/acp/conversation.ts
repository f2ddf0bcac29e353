import { type ContentBlock, type PromptResponse, RequestError } from "@agentclientprotocol/sdk";
import {
  applyEvent,
  depthOf,
  messageOf,
  type Summary,
  type TroupeEvent,
  totalTokens,
  UsageError,
} from "@troupe/protocol";
import type { Runtime, Session } from "@troupe/runtime";
import { waitsOf } from "@troupe/view";
import { Asking } from "./asking.ts";
import { Choices } from "./choices.ts";
import type { Editor } from "./editor.ts";
import { withoutIgnored } from "./ignored.ts";
import { Narrator } from "./narrator.ts";
import { type Said, saidIn } from "./prompt.ts";
import { answerTo, decisionOn, type OpenQuestion, questionsIn, questionText, waitsForAnswers } from "./questions.ts";
import type { Setting } from "./setting.ts";

/** From a prompt until the tree has ended, or waits for the person's next words. */
interface Turn {
  cancelled: boolean;
  /** The events from before the person's words show only that the tree was waiting for them. */
  heard: boolean;
  /** The root's last request ended because its model would not answer. */
  refused?: boolean;
  end?(summary?: Summary | Promise<Summary>): void;
}

/** What the protocol calls a session: one root task, which begins with the first prompt and has the session's id. */
export class Conversation {
  readonly choices: Choices;
  readonly #runtime: Runtime;
  readonly #editor: Editor;
  readonly #setting: Setting;
  readonly #narrator: Narrator;
  readonly #asking: Asking;
  /** Its run outlives a turn that ends in a wait, so that background commands and other subtasks do too. */
  #session: Session;
  #following: AbortController | undefined;
  #turn: Turn | undefined;

  constructor(runtime: Runtime, editor: Editor, setting: Setting) {
    this.#runtime = runtime;
    this.#editor = editor;
    this.#setting = setting;
    this.#narrator = new Narrator(editor, setting);
    this.choices = new Choices(editor, setting, () => this.#root);
    this.#session = runtime.createSession(editor.sessionId);
    this.#asking = new Asking(editor, this.#narrator.tree, {
      decide: (taskId, callId, decision) => this.#session.decide({ taskId, callId, decision }, this.choices.options),
      cancel: () => this.cancel(),
      needsReason: () => this.#endTurnIfStuck(),
      diff: (taskId) => runtime.diff(taskId, { relative: true, withIgnored: true }),
      words: setting.words,
    });
  }

  get #root() {
    return this.#narrator.tree.tasks.get(this.#editor.sessionId);
  }

  /** A call that is declined passes through its wait too, and is nobody's to answer. */
  get #declines(): boolean {
    return this.#setting.options.onAsk === "decline";
  }

  get hasTask(): boolean {
    return this.#root !== undefined;
  }

  async load({ replay, mayBeEmpty }: { replay: boolean; mayBeEmpty: boolean }): Promise<void> {
    const { sessionId } = this.#editor;
    const { tree } = this.#narrator;
    const task = await this.#runtime.show(sessionId).catch((error) => {
      if (!(error instanceof UsageError)) throw error;
      if (!mayBeEmpty) throw new RequestError(RequestError.sessionNotFound(sessionId).code, error.message);
    });
    if (!task) return;
    if (depthOf(sessionId) > 0) throw new UsageError(`${sessionId} is a subtask. Open its root task instead.`);
    if (task.workspace !== this.#setting.project.root) {
      throw new UsageError(`The task ${sessionId} works in ${task.workspace}, and cannot be opened in another folder.`);
    }
    this.#session = this.#runtime.openSession(sessionId);
    if (replay) await this.#catchUp();
    else for (const event of await this.#runtime.history(sessionId)) applyEvent(tree, event);
    this.choices.adoptMode();
    if (replay) this.#pose(questionsIn(tree));
  }

  async prompt(blocks: readonly ContentBlock[], abandoned: AbortSignal): Promise<PromptResponse> {
    if (this.#turn) throw new UsageError("The last prompt is still being worked on. Cancel it first.");
    const { project, options, reloadProject } = this.#setting;
    const turn: Turn = { cancelled: false, heard: false };
    const ended = new Promise<Summary | undefined>((resolve) => {
      turn.end = resolve;
    });
    this.#turn = turn;
    abandoned.addEventListener("abort", () => this.#turn === turn && this.cancel());
    try {
      const allowed = await withoutIgnored(blocks, reloadProject, (message) => this.#editor.warn(message));
      await this.#deliver(saidIn(allowed, [project.root, options.workspace ?? project.root]));
      const summary = await ended;
      if (!turn.cancelled) return { ...this.#responseTo(summary, turn), ...this.#usage() };
      await this.stop();
      // An editor that has gone has refused nothing.
      if (!abandoned.aborted) await this.#refuseApprovals();
      return { stopReason: "cancelled" };
    } finally {
      this.#turn = undefined;
    }
  }

  cancel(): void {
    if (!this.#turn) return;
    this.#turn.cancelled = true;
    this.#turn.end?.();
    this.#asking.withdrawAll();
    this.#asking.forgetSentBack();
    this.#session.interrupt();
  }

  /** Resolves when the tree's processes are gone, and the editor has heard how its calls ended. */
  async stop(): Promise<void> {
    this.cancel();
    await this.#session.stop();
    this.#asking.withdrawAll();
    if (!this.#following) return;
    this.#unfollow();
    const { rootId, seq } = this.#narrator.tree;
    for (const event of await this.#runtime.history(rootId, seq)) this.#narrator.tell(event);
  }

  /** So that the next prompt does not bring back what the person walked away from. Reviews stay open. */
  async #refuseApprovals(): Promise<void> {
    for (const { taskId, call, ask } of waitsOf(this.#narrator.tree)) {
      if (ask.reason !== "approval") continue;
      await this.#runtime
        .send({ type: "decide", taskId, callId: call.id, decision: { type: "deny" } })
        .catch((error) => this.#editor.warn(messageOf(error)));
    }
  }

  /** Tells what other processes have done with the task. */
  async #catchUp(): Promise<void> {
    const { rootId, seq } = this.#narrator.tree;
    for (const event of await this.#runtime.history(rootId, seq)) this.#narrator.retell(event);
  }

  async #deliver({ text, images }: Said): Promise<void> {
    const session = this.#session;
    if (this.#root && !this.#following) await this.#catchUp();
    // A frame that was read before these words could end their turn.
    this.#unfollow();
    try {
      const [question] = [...this.#asking.missingReasons, ...questionsIn(this.#narrator.tree)];
      // Only a new run can switch the mode or the model, or give an answer its images.
      if (this.choices.takeUp() || (question && images.length > 0)) await session.stop();
      if (question && images.length === 0) {
        const { taskId, callId } = question;
        const decision = decisionOn(question, text);
        const { notResumed } = await session.decide({ taskId, callId, decision }, this.choices.options);
        if (notResumed) throw new UsageError(notResumed);
      } else
        await session.say(
          { taskId: question?.taskId, text: question ? answerTo(question, text) : text, images },
          this.choices.options,
        );
    } finally {
      if (this.#root || session.run) this.#follow().catch((error) => this.#turn?.end?.(Promise.reject(error)));
    }
  }

  /** Until no process runs the tree. */
  async #follow(): Promise<void> {
    this.#following = new AbortController();
    const from = { after: this.#narrator.tree.seq, signal: this.#following.signal };
    for await (const { events, held, ended } of this.#session.follow(from)) {
      for (const event of events) this.#see(event);
      if (held !== false) continue;
      this.#unfollow();
      this.#asking.withdrawAll();
      this.#turn?.end?.(ended ?? this.#runtime.show(this.#session.id));
    }
  }

  #unfollow(): void {
    this.#following?.abort();
    this.#following = undefined;
    this.#narrator.forgetOutputs();
  }

  #see(event: TroupeEvent): void {
    const mode = this.#root?.mode;
    this.#narrator.tell(event);
    const root = this.#root;
    if (root && mode !== undefined && root.mode !== mode) this.choices.followMode(root.mode);
    if (event.type === "run.ended") this.#asking.withdrawAll();
    const turn = this.#turn;
    if (turn && ["message.queued", "call.decided", "review.decided"].includes(event.type)) turn.heard = true;
    if (turn && event.taskId === root?.id && event.type === "request.failed") turn.refused = event.failure.byModel;
    if (turn?.cancelled || !("seq" in event)) return;

    this.#asking.withdrawSettled();
    // An actor's move shows a wait also after a resume, when the question is not journalled again.
    if (event.type !== "actor.moved") return;
    const { taskId, callId, tags } = event;
    if ((tags.includes("person") && !this.#declines) || tags.includes("review")) this.#asking.ask(taskId, callId);
    this.#endTurnIfStuck(tags.includes("message") && root?.queued.length === 0);
  }

  /** Ends the turn if nothing can go on without the person's next words. */
  #endTurnIfStuck(awaitsMessage = false): void {
    const turn = this.#turn;
    if (!turn?.heard) return;
    const questions = this.#editor.hasForms || this.#declines ? [] : questionsIn(this.#narrator.tree);
    if (!awaitsMessage && !this.#pose([...this.#asking.missingReasons, ...questions])) return;
    turn.heard = false;
    turn.end?.();
  }

  /** Where there is no form for it, a question is the last thing said, and the next prompt answers it. */
  #pose(questions: OpenQuestion[]): boolean {
    const [question] = waitsForAnswers(this.#narrator.tree, questions) ? questions : [];
    if (question) this.#editor.say(questionText(question));
    return question !== undefined;
  }

  /** Not yet stable in the protocol, but it is where a harness looks for tokens. */
  #usage() {
    const { usage } = this.#narrator.tree;
    // A server that counts none has not made the work free.
    if (totalTokens(usage) === 0) return {};
    const { inputTokens, outputTokens, cacheReadTokens: cachedReadTokens, cacheWriteTokens: cachedWriteTokens } = usage;
    return {
      usage: { totalTokens: totalTokens(usage), inputTokens, outputTokens, cachedReadTokens, cachedWriteTokens },
    };
  }

  #responseTo(summary: Summary | undefined, { refused }: Turn): PromptResponse {
    if (summary?.status === "failed" && refused) {
      this.#editor.warn(summary.error ?? "The model refused.");
      return { stopReason: "refusal" };
    }
    if (summary?.status === "failed") throw new Error(summary.error ?? "The task failed.");
    if (summary?.status === "interrupted") return { stopReason: "cancelled" };
    if (summary?.status !== "over_budget") return { stopReason: "end_turn" };
    this.#editor.warn(summary.error ?? "The budget is spent.");
    return { stopReason: "max_turn_requests" };
  }
}
