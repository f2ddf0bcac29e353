import { awaitsPerson, callOf, type Decision, messageOf, type TreeState, taskOf } from "@troupe/protocol";
import type { Wait } from "@troupe/view";
import type { Editor } from "./editor.ts";
import { asked, toolCallIdOf } from "./tool-calls.ts";

interface Answers {
  decide(taskId: string, callId: string, decision: Decision): Promise<unknown>;
  /** The editor gave no decision. */
  cancel(): void;
}

/** Puts a tree's approvals to the editor, and its questions too if the editor has forms. */
export class Asking {
  readonly #editor: Editor;
  readonly #tree: TreeState;
  readonly #answers: Answers;
  readonly #open = new Map<string, AbortController>();

  constructor(editor: Editor, tree: TreeState, answers: Answers) {
    this.#editor = editor;
    this.#tree = tree;
    this.#answers = answers;
  }

  /** Asks if the call waits for a person, and withdraws the request if someone has decided elsewhere. */
  review(taskId: string, callId: string): void {
    const state = callOf(taskOf(this.#tree, taskId), callId);
    const key = toolCallIdOf(taskId, callId);
    if (!state || !awaitsPerson(state)) {
      this.#open.get(key)?.abort();
      this.#open.delete(key);
    } else if (!this.#open.has(key) && (state.ask.reason === "approval" || this.#editor.hasForms)) {
      const request = new AbortController();
      this.#open.set(key, request);
      void this.#ask({ taskId, ...state }, request.signal);
    }
  }

  withdrawAll(): void {
    for (const request of this.#open.values()) request.abort();
    this.#open.clear();
  }

  async #ask({ taskId, call, ask }: Wait, withdrawn: AbortSignal): Promise<void> {
    const editor = this.#editor;
    const request =
      ask.reason === "approval"
        ? editor.approve(asked(taskOf(this.#tree, taskId), call, ask), ask, withdrawn)
        : editor.answer(toolCallIdOf(taskId, call.id), ask, withdrawn);
    const decision = await request.catch((error): Decision | undefined => {
      if (!withdrawn.aborted) editor.warn(`The editor could not ask you, so the turn stops. ${messageOf(error)}`);
      return undefined;
    });
    if (withdrawn.aborted) return;
    if (!decision) return this.#answers.cancel();
    await this.#answers.decide(taskId, call.id, decision).catch((error) => editor.warn(messageOf(error)));
  }
}
