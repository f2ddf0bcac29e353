import { jsonSchemaOf } from "@troupe/engine";
import { messageOf, type WorkflowHost } from "@troupe/protocol";
import { ZodType } from "zod";
import type { AgentStepOptions, Stage, Steps } from "./api.ts";

/** The steps as a function of the library's caller gets them. */
export function stepsOver<Args>(host: WorkflowHost, args: Args): Steps<Args> {
  // The kind of a step fixes the type of its result, and an agent's has been checked against its schema.
  const step = <Result>(...asked: Parameters<WorkflowHost["step"]>) => host.step(...asked) as Promise<Result>;
  const agentStep =
    (kind: "agent" | "draft") =>
    async <Result>(prompt: string, { schema, ...options }: AgentStepOptions<unknown> = {}) =>
      step<Result>(
        { kind, prompt, options: { ...options, schema: schema && jsonSchemaOf(schema) } },
        options,
        schema instanceof ZodType ? schema : undefined,
      );

  async function orNull<Result>(work: () => Promise<Result>): Promise<Result | null> {
    try {
      return await work();
    } catch (error) {
      host.log(`A branch of the workflow failed: ${messageOf(error)}`);
      return null;
    }
  }

  async function through<Item>(item: Item, index: number, stages: Stage<never, Item, unknown>[]) {
    let value: unknown = item;
    for (const stage of stages) value = await stage(value as never, item, index);
    return value as never;
  }

  return {
    ...{ args, phase: host.phase, log: host.log, budget: host.budget },
    agent: agentStep("agent"),
    draft: agentStep("draft"),
    accept: async (draft, options) => step({ kind: "accept", draft: draft?.id, branch: options?.branch }, options),
    sh: (command, shown) => step({ kind: "sh", command }, shown),
    ask: (question, shown) => step({ kind: "ask", question }, shown),
    parallel: (thunks) => Promise.all(thunks.map(orNull)),
    pipeline: <Item>(items: readonly Item[], ...stages: Stage<never, Item, unknown>[]) =>
      Promise.all(items.map((item, index) => orNull(() => through(item, index, stages)))),
  };
}
