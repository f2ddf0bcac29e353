import { type Failure, type ModelChoice, type ModelRequest, UsageError } from "@troupe/protocol";
import type { Endpoint } from "./endpoint.ts";
import { entryOf, PRESETS } from "./presets.ts";

/** Hardly any server gives less, so a smaller conversation need not ask. */
const SMALLEST_WINDOW = 4096;
/** The system prompt and the tools leave too little of a smaller window to work in. */
const SMALLEST_USEFUL_WINDOW = 8192;
const ASK_AGAIN_MS = 10 * 60_000;
/** Generous, so that only a request that cannot fit is taken to overflow. */
const CHARACTERS_PER_TOKEN = 4.5;

interface Sources {
  /** The window that the user or the catalogue gives. */
  knownWindowOf(choice: ModelChoice): number | undefined;
  /** Nothing for one's own provider. */
  endpointOf(choice: ModelChoice): Endpoint | undefined;
}

const keyOf = ({ provider, baseUrl, model }: ModelChoice): string => JSON.stringify([provider, baseUrl, model]);

/** These pick a window each time that they load a model, and may cut a longer conversation without a word. */
const loadsModels = ({ provider }: ModelChoice): boolean => provider === "ollama" || provider === "lmstudio";

/** What servers have said of their context windows. It is not journalled, since a server's settings can change. */
export class Windows {
  readonly #sources: Sources;
  readonly #stated = new Map<string, number>();
  readonly #questions = new Map<string, { at: number; answered: Promise<void> }>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** The smaller of what is known and what the server has stated. */
  of(choice: ModelChoice): number | undefined {
    const [known, stated] = [this.#sources.knownWindowOf(choice), this.#stated.get(keyOf(choice))];
    return known && stated ? Math.min(known, stated) : (known ?? stated);
  }

  note(choice: ModelChoice, contextWindow: number | undefined): void {
    if (contextWindow) this.#stated.set(keyOf(choice), contextWindow);
  }

  async learn(choice: ModelChoice, tokens: number, signal: AbortSignal): Promise<void> {
    if (tokens < SMALLEST_WINDOW) return;
    if (loadsModels(choice)) return this.#ask(choice, signal).then(() => this.#refuseTooSmall(choice));
    if (this.#sources.knownWindowOf(choice) || entryOf(PRESETS, choice.provider)?.api !== "chat") return;
    let question = this.#questions.get(keyOf(choice));
    if (!question || Date.now() - question.at > ASK_AGAIN_MS) {
      question = { at: Date.now(), answered: this.#ask(choice, signal) };
      this.#questions.set(keyOf(choice), question);
    }
    return question.answered;
  }

  /** The refusal that any other server would give, where this one would drop the start of the conversation. */
  overflowOf({ model, system, tools, messages }: ModelRequest): Failure | undefined {
    const contextWindow = loadsModels(model) && this.#stated.get(keyOf(model));
    if (!contextWindow) return undefined;
    const json = JSON.stringify([system, tools, messages], (key, value) => (key === "base64" ? undefined : value));
    if (json.length / CHARACTERS_PER_TOKEN <= contextWindow) return undefined;
    const message = `The request does not fit the window of ${contextWindow} tokens that the server gives ${model.model}.`;
    return { kind: "context_overflow", message };
  }

  async #ask(choice: ModelChoice, signal: AbortSignal): Promise<void> {
    const endpoint = this.#sources.endpointOf(choice);
    if (!endpoint) return;
    const { askForWindow } = await import("./served-window.ts");
    // Many servers do not say. If one is down, the request that follows will tell.
    this.note(choice, await askForWindow(choice.provider, endpoint, choice.model, signal).catch(() => undefined));
  }

  /** A user who has set so small a window means it. */
  #refuseTooSmall(choice: ModelChoice): void {
    const stated = this.#stated.get(keyOf(choice)) ?? Infinity;
    if (stated >= Math.min(SMALLEST_USEFUL_WINDOW, this.#sources.knownWindowOf(choice) ?? Infinity)) return;
    this.#stated.delete(keyOf(choice));
    const remedy =
      choice.provider === "ollama"
        ? "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more, or raise the context length in its app"
        : "Load the model again with a context length of 32768 or more";
    throw new UsageError(
      `The server gives ${choice.model} a window of only ${stated} tokens, which this task has outgrown. ${remedy}, and resume.`,
    );
  }
}
