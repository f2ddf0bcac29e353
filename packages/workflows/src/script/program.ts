import { messageOf, type Program, UsageError, type WorkflowHost } from "@troupe/protocol";
import type { QuickJSHandle } from "quickjs-emscripten-core";
import * as z from "zod";
import { STEP_KINDS, stepOf } from "../steps.ts";
import { PRELUDE, PRELUDE_FILE } from "./prelude.ts";
import { Sandbox, SandboxError } from "./sandbox.ts";

export interface Script {
  /** What errors call it. */
  file: string;
  body: string;
}

const Reference = z.union([z.string(), z.object({ scriptPath: z.string() })]);

/** Finds the script that `workflow()` names. It cannot wait, since a replay must not depend on the disk's speed. */
export type FindScript = (which: z.infer<typeof Reference>) => Script;

export const LIMITS = { seconds: 10, megabytes: 256, agents: 10_000 };

const Message = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("step"),
    id: z.number(),
    kind: z.enum(STEP_KINDS),
    input: z.unknown(),
    stack: z.string(),
  }),
  z.object({ type: z.enum(["phase", "log"]), text: z.string() }),
  z.object({ type: z.enum(["dropped", "threw"]), message: z.string(), stack: z.string() }),
  z.object({ type: z.literal("returned"), value: z.unknown().optional() }),
]);
type Message = z.infer<typeof Message>;

/** On the first line, so that line numbers hold. The inner function lets a script declare an `args` of its own. */
const wrapped = (body: string) => `(args, workflow) => async function () {${body}\n}`;

/** `file:line: message`, for the innermost frame that is the user's. */
function located(file: string, message: string, stack: string): string {
  const frames = [...stack.matchAll(/^\s+at (?:[^(\n]* \()?(.+?:\d+)(?::\d+)?\)?$/gm)].map(([, place]) => place);
  const place = frames.find((one) => !one?.startsWith(PRELUDE_FILE)) ?? file;
  return `${place}: ${message.replace(/^Error: /, "")}`;
}

/** Rejects with a `UsageError` if QuickJS cannot compile the script. */
export async function scriptProgram(script: Script, find: FindScript, limits = LIMITS): Promise<Program> {
  const trial = await Sandbox.open(limits);
  try {
    trial.evaluate(wrapped(script.body), script.file);
  } catch (error) {
    // A script that is nested too deeply overflows the stack, and then no line is known.
    const trace = error instanceof SandboxError ? error.trace : "";
    throw new UsageError(located(`${script.file}:1`, messageOf(error), trace));
  }
  return async (host, args, signal) => {
    const sandbox = await Sandbox.open(limits);
    signal.throwIfAborted();
    return new ScriptRun({ script, find, limits, sandbox, host, signal }).start(args);
  };
}

interface RunParts {
  script: Script;
  find: FindScript;
  limits: typeof LIMITS;
  sandbox: Sandbox;
  host: WorkflowHost;
  signal: AbortSignal;
}

/** A script runs until all of it waits. Only then is what it asked for passed on, so a runaway loop starts nothing. */
class ScriptRun {
  readonly #parts: RunParts;
  #outbox: Message[] = [];
  #outboxChars = 0;
  #agents = 0;
  #openSteps = 0;
  /** A limit that the host keeps, once it is passed. */
  #failure: SandboxError | undefined;
  #settle: QuickJSHandle;
  /** Unset once the script has ended. */
  #ending: { resolve(value: unknown): void; reject(error: unknown): void } | undefined;

  constructor(parts: RunParts) {
    this.#parts = parts;
    this.#settle = parts.sandbox.context.undefined;
  }

  start(args: unknown): Promise<unknown> {
    const { script, find, sandbox, host, signal } = this.#parts;
    const { context } = sandbox;
    const compile = ({ body, file }: Script) => sandbox.evaluate(wrapped(body), file);
    const load = (json: QuickJSHandle) => {
      const { data: which } = Reference.safeParse(JSON.parse(context.getString(json)));
      if (which === undefined) throw new TypeError("workflow() takes a name or { scriptPath }.");
      return compile(find(which));
    };
    return new Promise((resolve, reject) => {
      this.#ending = { resolve, reject };
      signal.addEventListener("abort", () => this.#end()?.reject(signal.reason), { once: true });
      this.#advance(() => {
        const guest = sandbox.call(
          sandbox.evaluate(PRELUDE, PRELUDE_FILE),
          context.newFunction("post", (json) => this.#receive(context.getString(json))),
          context.newFunction("spent", () => context.newNumber(host.budget.spent())),
          context.newFunction("load", load),
          host.budget.total === null ? context.null : context.newNumber(host.budget.total),
        );
        this.#settle = context.getProp(guest, "settle");
        const json = args === undefined ? context.undefined : context.newString(JSON.stringify(args));
        sandbox.call(context.getProp(guest, "start"), compile(script), json);
      });
    });
  }

  #receive(json: string): void {
    const { limits, sandbox } = this.#parts;
    const message = Message.parse(JSON.parse(json));
    const stack = "stack" in message ? message.stack : "";
    const startsAgent = message.type === "step" && (message.kind === "agent" || message.kind === "draft");
    this.#outboxChars += json.length;
    if (sandbox.passedLimit) this.#failure ??= new SandboxError(sandbox.passedLimit, stack);
    if (startsAgent && ++this.#agents > limits.agents) {
      this.#failure ??= new SandboxError(`The script starts over ${limits.agents.toLocaleString("en")} agents.`, stack);
    }
    if (this.#outboxChars > limits.megabytes * 2 ** 20) {
      this.#failure ??= new SandboxError(`The script needs more than ${limits.megabytes} MB of memory.`, stack);
    }
    if (this.#failure) throw this.#failure;
    this.#outbox.push(message);
  }

  #advance(work: () => void): void {
    if (!this.#ending) return;
    try {
      this.#parts.sandbox.run(work);
      if (this.#failure) throw this.#failure;
      this.#outboxChars = 0;
      for (const message of this.#outbox.splice(0)) if (this.#ending) this.#passOn(message);
      if (this.#openSteps === 0) throw new Error("The script waits for a promise that no step can settle.");
    } catch (thrown) {
      const error = this.#failure ?? thrown;
      this.#fail(messageOf(error), error instanceof SandboxError ? error.trace : "");
    }
  }

  #passOn(message: Message): void {
    const { host, script } = this.#parts;
    if (message.type === "step") void this.#step(message);
    else if (message.type === "returned") this.#end()?.resolve(message.value);
    else if ("text" in message) host[message.type](message.text);
    else if (message.type === "threw") this.#fail(message.message, message.stack);
    else host.log(`${located(script.file, message.message, message.stack)} (this item gives null)`);
  }

  async #step({ id, kind, input }: Extract<Message, { type: "step" }>): Promise<void> {
    const { host, sandbox } = this.#parts;
    const take = async () => {
      const { step, shown } = stepOf(kind, input);
      return host.step(step, shown);
    };
    this.#openSteps++;
    const outcome = await take().then(
      (value) => ({ id, value }),
      (error) => ({ id, failure: messageOf(error) }),
    );
    this.#openSteps--;
    this.#advance(() =>
      sandbox.context.newString(JSON.stringify(outcome)).consume((json) => sandbox.call(this.#settle, json).dispose()),
    );
  }

  #fail(message: string, stack: string): void {
    this.#end()?.reject(new Error(located(this.#parts.script.file, message, stack)));
  }

  #end() {
    const ending = this.#ending;
    this.#ending = undefined;
    return ending;
  }
}
