import type { ProgramEvent, RunStep } from "@troupe/machines";
import { messageOf, type Program, type TaskState, workflowOf } from "@troupe/protocol";
import { Observable } from "rxjs";
import { listOf } from "../delivery/notices.ts";
import { resultTypeOf } from "../delivery/result-types.ts";
import { faultsOf } from "../delivery/schema.ts";
import type { RunContext } from "../run/context.ts";
import { createReplay } from "./replay.ts";
import { RunningSteps } from "./running-steps.ts";

/** Runs a workflow's program from its top. Unsubscribing ends the program, and leaves its steps to the chart. */
export const runProgram = (run: RunContext, task: TaskState, runStep: RunStep): Observable<ProgramEvent> =>
  new Observable((subscriber) => {
    const over = new AbortController();
    const emit = (event: ProgramEvent) => subscriber.next(event);
    const host = createReplay(run, task, new RunningSteps(run, task, runStep), { over: over.signal, emit });
    programOf(run, task)
      .then((program) =>
        over.signal.aborted ? null : program(host, structuredClone(workflowOf(task).args), over.signal),
      )
      .then((output) => resultOf(run, task, output))
      .then(
        (result) => emit({ type: "program.returned", result }),
        (error) => emit({ type: "program.threw", message: messageOf(error) }),
      );
    return () => over.abort();
  });

async function programOf(run: RunContext, task: TaskState): Promise<Program> {
  const { root: workspace, trusted } = run.project;
  if (task.id === run.state.rootId && run.program) return run.program;
  return (await run.workflowLoader()).revive(workflowOf(task).source, { workspace, trusted });
}

async function resultOf(run: RunContext, task: TaskState, output: unknown): Promise<string> {
  const { schema } = task.delivery;
  const result = JSON.stringify(output) ?? "null";
  const faults = schema ? await faultsOf(JSON.parse(result), schema, resultTypeOf(run, task)) : [];
  if (faults.length > 0) throw new Error(`What the workflow returned does not fit its schema:\n${listOf(faults)}`);
  return result;
}
