import type { ResultSchema, Run, WorkflowStart } from "@troupe/engine";
import type { AgentOptions, Draft, ShellResult, StepDisplay, WorkflowHost } from "@troupe/protocol";

export interface AgentStepOptions<Result = string> extends Omit<AgentOptions, "schema">, StepDisplay {
  /** A zod type or a JSON Schema. The step then gives a value that fits it, in place of text. */
  schema?: ResultSchema<Result>;
}

/** What a workflow's function can do. It runs again from its top each time, so only its steps may have effects. */
export interface Steps<Args = unknown> extends Pick<WorkflowHost, "phase" | "log" | "budget"> {
  args: Args;
  /** Gives `null` if the agent failed. Otherwise its changes are in the workspace by then. */
  agent<Result = string>(prompt: string, options?: AgentStepOptions<Result>): Promise<Result | null>;
  /** The same work, held in a copy. */
  draft<Result = string>(prompt: string, options?: AgentStepOptions<Result>): Promise<Draft<Result> | null>;
  /** Merges a draft, or puts it on a branch. Gives `false` if that could not be done. */
  accept(draft: Pick<Draft, "id">, options?: StepDisplay & { branch?: string }): Promise<boolean>;
  sh(command: string, options?: StepDisplay): Promise<ShellResult>;
  /** Gives `null` if the person chose not to answer. */
  ask(question: string, options?: StepDisplay): Promise<string | null>;
  /** Waits for all. One that throws gives `null`. */
  parallel<Result>(thunks: readonly (() => Promise<Result>)[]): Promise<(Result | null)[]>;
  /** Each item goes through the stages at its own pace. A stage that throws gives `null` for that item. */
  pipeline<Item, A>(items: readonly Item[], a: Stage<Item, Item, A>): Promise<(A | null)[]>;
  pipeline<Item, A, B>(items: readonly Item[], a: Stage<Item, Item, A>, b: Stage<A, Item, B>): Promise<(B | null)[]>;
  pipeline<Item, A, B, C>(
    items: readonly Item[],
    ...stages: [Stage<Item, Item, A>, Stage<A, Item, B>, Stage<B, Item, C>]
  ): Promise<(C | null)[]>;
}

export type Stage<Previous, Item, Next> = (previous: Previous, item: Item, index: number) => Next | Promise<Next>;

/** Give one of `file`, `machine` and `run`. */
export interface WorkflowOptions<Args = unknown, Output = unknown> extends WorkflowStart<Output> {
  args?: Args;
  /** The path of a script or a statechart, or the name of a saved workflow. */
  file?: string;
  /** An XState machine. */
  machine?: object;
  run?(steps: Steps<Args>, args: Args): Promise<Output>;
}

export interface Workflows {
  /** With the id of an earlier one, it goes on: finished steps give their stored results, and the others run. */
  start<Args = unknown, Output = unknown>(options: WorkflowOptions<Args, Output>): Promise<Run<Output>>;
}
