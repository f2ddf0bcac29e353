import {
  ApprovalGroup,
  type Call,
  callOf,
  type Folder,
  type HostCall,
  type HostEvent,
  type Outcome,
  type TaskState,
} from "@troupe/protocol";
import { filter, lastValueFrom, map, type Observable } from "rxjs";
import { folderToChange, folderToRead } from "../folders/copies.ts";
import { bringPaths, folderToRun } from "../folders/dependencies.ts";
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
  // A workflow's mode is only the default of its agents, so it does not limit the workflow's own commands.
  mode: task.workflow ? { ...modeOf(project, task.mode), groups: ["command"] } : modeOf(project, task.mode),
  ...(task.workflow && { forProgram: true }),
  modes: project.modes.map(({ slug }) => slug),
  policy: {
    ...config.policy,
    allow: state.allowsEdits ? [...config.policy.allow, "edit"] : config.policy.allow,
    allowCommands: [...config.policy.allowCommands, ...state.allowedCommands],
    approvedHosts: [...state.approvedHosts],
  },
  seen: task.seen,
});

/** A hook's `allow` is worth as much as `--yes`, and its `ask` takes away whatever would spare the call an approval. */
function withHookPermission(placed: HostCall, task: TaskState): HostCall {
  const permission = callOf(task, placed.call.id)?.hooked?.permission;
  if (!permission) return placed;
  const approvals = permission === "allow" ? { allow: ApprovalGroup.options } : { allow: [], allowCommands: [] };
  return { ...placed, policy: { ...placed.policy, ...approvals } };
}

/** A call as its host needs it, in a folder that is ready for it. */
export async function locateCall(run: RunContext, task: TaskState, call: Call): Promise<HostCall> {
  return withHookPermission(hostCallOf(run, task, call, await folderFor(run, task, call)), task);
}

async function folderFor(run: RunContext, task: TaskState, call: Call): Promise<Folder> {
  const { host, folders } = run;
  if (!host.usesFolder(call.name)) return folders.of(task.id);
  const paths = host.pathsOf(call);
  if (!paths) return folderToRun(run, task.id);
  const folder = await (host.kindOf(call.name) === "change" ? folderToChange : folderToRead)(run, task.id);
  await bringPaths(run, task.id, folder, paths);
  return folder;
}

export const outcomeOf = (events$: Observable<HostEvent>): Promise<Outcome> =>
  lastValueFrom(
    events$.pipe(
      filter((event) => event.type === "outcome"),
      map(({ outcome }) => outcome),
    ),
  );
