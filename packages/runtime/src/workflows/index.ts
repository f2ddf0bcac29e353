import { type Engine, type Run, startWorkflow } from "@troupe/engine";
import { type LoadedWorkflow, UsageError } from "@troupe/protocol";
import type { WorkflowOptions, Workflows } from "./api.ts";
import { stepsOver } from "./steps.ts";

export const openWorkflows = (engine: Engine): Workflows => ({
  async start<Args, Output>({ file, machine, run, ...options }: WorkflowOptions<Args, Output>) {
    const named = [
      ...(typeof file === "string" ? [{ file }] : []),
      ...(machine ? [{ machine }] : []),
      ...(typeof run === "function" ? [fromFunction(run, options.id)] : []),
    ];
    const [what] = named;
    if (!what || named.length > 1) throw new UsageError("A workflow needs exactly one of file, machine and run.");
    // The output is what the function returned, after a round trip through JSON.
    return (await startWorkflow(engine, what, options)) as Run<Output>;
  },
});

function fromFunction<Args>(run: NonNullable<WorkflowOptions<Args>["run"]>, id = "workflow"): LoadedWorkflow {
  return {
    // A function that is written in place is named after its option.
    source: { kind: "function", name: run.name && run.name !== "run" ? run.name : id },
    program: async (host, args) => run(stepsOver(host, args as Args), args as Args),
  };
}
