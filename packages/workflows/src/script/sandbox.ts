import { createContext, Script } from "node:vm";
import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";

export interface SandboxLimits {
  /** For one stretch of computing. */
  seconds: number;
  megabytes: number;
}

/** An error of the sandboxed code, or a limit that it passed. `trace` is its own stack. */
export class SandboxError extends Error {
  readonly trace: string;

  constructor(message: string, trace = "") {
    super(message);
    this.trace = trace;
  }
}

// Node's types leave WebAssembly to the DOM's.
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

const PAGES_PER_MB = 16;
const INITIAL_MB = 16;
/** Low enough that QuickJS notices endless recursion before Node's own stack runs out. */
const STACK_BYTES = 256 * 1024;
const JOBS_PER_CHECK = 100;
const GRACE_MS = 1000;

/** QuickJS counts no allocations in WebAssembly, so the limit is that of the memory itself. */
class BoundedMemory extends WebAssembly.Memory {
  isFull = false;

  override grow(pages: number): number {
    // It stays set if the call throws. The allocator then tries again with less.
    this.isFull = true;
    const before = super.grow(pages);
    this.isFull = false;
    return before;
  }
}

// `node:vm` serves only for its timeout. That ends what QuickJS cannot interrupt, such as one long built-in call.
const timed = { script: new Script("work()"), context: createContext({ work: () => {} }) };

/** QuickJS in a WebAssembly instance of its own. Nothing needs freeing at the end, since the whole instance is dropped. */
export class Sandbox {
  readonly context: QuickJSContext;
  readonly #memory: BoundedMemory;
  readonly #limits: SandboxLimits;
  #deadline = Number.POSITIVE_INFINITY;

  static async open(limits: SandboxLimits): Promise<Sandbox> {
    const memory = new BoundedMemory({ initial: INITIAL_MB * PAGES_PER_MB, maximum: limits.megabytes * PAGES_PER_MB });
    const build = newVariant(variant as unknown as QuickJSSyncVariant, { wasmMemory: memory });
    return new Sandbox((await newQuickJSWASMModuleFromVariant(build)).newContext(), memory, limits);
  }

  private constructor(context: QuickJSContext, memory: BoundedMemory, limits: SandboxLimits) {
    this.context = context;
    this.#memory = memory;
    this.#limits = limits;
    context.runtime.setMaxStackSize(STACK_BYTES);
    context.runtime.setInterruptHandler(() => this.passedLimit !== undefined);
  }

  /** Says which limit the code has passed, if any. No `catch` of its own can undo that. */
  get passedLimit(): string | undefined {
    const { seconds, megabytes } = this.#limits;
    if (this.#memory.isFull) return `The script needs more than ${megabytes} MB of memory.`;
    if (performance.now() > this.#deadline) return `The script computed for ${seconds} s without waiting for a step.`;
    return undefined;
  }

  evaluate(code: string, file: string): QuickJSHandle {
    return this.#unwrap(this.context.evalCode(code, file, { type: "global" }));
  }

  call(fn: QuickJSHandle, ...args: QuickJSHandle[]): QuickJSHandle {
    return this.#unwrap(this.context.callFunction(fn, this.context.undefined, ...args));
  }

  /** Does `work`, and then every promise job that follows from it, within the limits. */
  run(work: () => void): void {
    const { runtime } = this.context;
    const ms = this.#limits.seconds * 1000;
    this.#deadline = performance.now() + ms;
    timed.context.work = () => {
      work();
      // One more round runs after a limit is passed, in which the script's error can report its line.
      for (let isLast = false; !isLast && runtime.hasPendingJob(); ) {
        isLast = this.passedLimit !== undefined;
        const { error } = runtime.executePendingJobs(JOBS_PER_CHECK);
        if (error) throw this.#errorOf(error);
      }
    };
    try {
      timed.script.runInContext(timed.context, { timeout: ms + GRACE_MS });
    } catch (error) {
      if (!this.passedLimit) throw error;
      throw new SandboxError(this.passedLimit, error instanceof SandboxError ? error.trace : "");
    } finally {
      timed.context.work = undefined;
    }
    if (this.passedLimit) throw new SandboxError(this.passedLimit);
  }

  #unwrap(result: ReturnType<QuickJSContext["evalCode"]>): QuickJSHandle {
    if (result.error) throw this.#errorOf(result.error);
    return result.value;
  }

  #errorOf(handle: QuickJSHandle): SandboxError {
    const { name, message, stack } = this.context.dump(handle) ?? {};
    return new SandboxError(`${name}: ${message}`, stack);
  }
}
