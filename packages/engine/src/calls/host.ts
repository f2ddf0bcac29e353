import type { Call, Folder, HostCall, HostEvent, Outcome, TaskState } from "@troupe/protocol";
import { filter, lastValueFrom, map, type Observable } from "rxjs";
import { folderToChange, folderToRead } from "../folders/copies.ts";
import { modeOf, type RunContext } from "../run/context.ts";

export const hostCallOf = (
  { project, config, state }: RunContext,
  task: TaskState,
  call: Call,
  folder: Folder,
): HostCall => ({
  taskId: task.id,
  call,
  folder,
  mode: modeOf(project, task.mode),
  modes: project.modes.map(({ slug }) => slug),
  policy: { ...config.policy, allowCommands: [...config.policy.allowCommands, ...state.allowedCommands] },
  seen: task.seen,
});

/** A call as its host needs it, in a folder that is ready for it. */
export async function locateCall(run: RunContext, task: TaskState, call: Call): Promise<HostCall> {
  const { host, folders } = run;
  const ready = host.kindOf(call.name) === "change" ? folderToChange : folderToRead;
  return hostCallOf(run, task, call, host.usesFolder(call.name) ? await ready(run, task.id) : folders.of(task.id));
}

export const outcomeOf = (events$: Observable<HostEvent>): Promise<Outcome> =>
  lastValueFrom(
    events$.pipe(
      filter((event) => event.type === "outcome"),
      map(({ outcome }) => outcome),
    ),
  );
