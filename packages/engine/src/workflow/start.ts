import { loadProject } from "@troupe/project";
import { type LoadedWorkflow, messageOf, RootId, UsageError, type WorkflowLoader } from "@troupe/protocol";
import * as z from "zod";
import type { Run, WorkflowStart } from "../api.ts";
import type { Engine } from "../engine.ts";
import { parsed } from "../run/options.ts";

/** Starts a workflow. With the id of one that has run before, it begins that one's next pass. */
export async function startWorkflow(
  engine: Engine,
  what: LoadedWorkflow | Parameters<WorkflowLoader["load"]>[0],
  { id, args, ...options }: WorkflowStart,
): Promise<Run> {
  const { journal, env, workflowLoader } = engine.services;
  parsed(z.object({ id: RootId.optional() }), { id });
  const earlier = id === undefined ? undefined : await journal.find(id);

  async function load(): Promise<LoadedWorkflow> {
    if ("program" in what) return what;
    const workspace =
      options.workspace ?? (earlier && (earlier.summary ?? (await engine.tasks.show(earlier.rootId))))?.workspace;
    const { root, trusted } = await loadProject({ workspace, env, trust: options.trust });
    return (await workflowLoader()).load(what, { workspace: root, trusted });
  }

  const workflow = { ...(await load()), args: asJson(args) };
  const { context, ...run } = await (earlier
    ? engine.resume(earlier.rootId, options, { workflow })
    : engine.start({ ...options, id, prompt: workflow.source.name }, { workflow }));
  return run;
}

/** As a later run will read them from the journal. */
function asJson(args: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify({ args })).args;
  } catch (error) {
    throw new UsageError(`Invalid args: ${messageOf(error)}`);
  }
}
