// The globals of a workflow script. Put this above `meta`:  /// <reference types="troupe/workflow-globals" />
// biome-ignore-all lint/suspicious/noExplicitAny: plain JavaScript cannot narrow `unknown` without casts.

declare namespace Workflow {
  interface Display {
    /** For the display only: changing it runs nothing again. */
    label?: string;
    /** By default, the last title given to `phase`. */
    phase?: string;
  }

  interface AgentOptions extends Display {
    /** A JSON Schema. The step then gives a value that fits it, in place of text. */
    schema?: object;
    /** A mode's slug. */
    mode?: string;
    /** A mode, or an agent in `.claude/agents`. */
    agentType?: string;
    /** A profile or a model. */
    model?: string;
    effort?: string;
    /** Keeps the agent's work out of the workspace, on a branch under `troupe/`. */
    isolation?: "worktree";
    /** A command that the work has to pass. For a draft it runs once, and only reports. */
    verify?: string;
  }

  interface Draft<Result = any> {
    id: string;
    result: Result;
    files: string[];
    patch: string;
    /** Whether its `verify` passed; `null` if it had none. */
    verified: boolean | null;
  }

  type Stage<Item> = (previous: any, item: Item, index: number) => unknown;
}

/** Runs an agent, and gives its result or `null` if it failed. Its changes are in the workspace by then. */
declare function agent<Value = any>(
  prompt: string,
  options: Workflow.AgentOptions & { schema: object },
): Promise<Value | null>;
declare function agent(prompt: string, options?: Workflow.AgentOptions): Promise<string | null>;

/** Like `agent`, but the work is held in a copy until it is accepted. */
declare function draft(prompt: string, options?: Workflow.AgentOptions): Promise<Workflow.Draft | null>;

/** Merges a draft, or puts it on a branch. Gives `false` if that could not be done. */
declare function accept(
  draft: Workflow.Draft | null | undefined,
  options?: Workflow.Display & { branch?: string },
): Promise<boolean>;

/** Runs a command in the workspace. `code` is `null` if it was refused, stopped or cut off. */
declare function sh(command: string, options?: Workflow.Display): Promise<{ code: number | null; output: string }>;

/** Gives a person's answer. */
declare function ask(question: string, options?: Workflow.Display): Promise<string>;

/** Runs all the functions at once. One that throws gives `null`. */
declare function parallel<Value>(thunks: readonly (() => Value)[]): Promise<(Awaited<Value> | null)[]>;

/** Takes each item through the stages at its own pace. An item whose stage throws gives `null`. */
declare function pipeline<Item>(items: readonly Item[], ...stages: Workflow.Stage<Item>[]): Promise<any[]>;

/** Runs another script, one level deep, and gives its result. */
declare function workflow(which: string | { scriptPath: string }, args?: unknown): Promise<any>;

/** Names the phase that the following steps belong to. */
declare function phase(title: string): void;

declare function log(...values: unknown[]): void;

/** Any JSON value, or `undefined`. */
declare const args: any;

/** In output tokens. Without a budget, `total` is `null` and `remaining()` is `Infinity`. */
declare const budget: { readonly total: number | null; spent(): number; remaining(): number };
