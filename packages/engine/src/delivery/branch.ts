import type { TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

/** What to say if the user's folder is no longer on the branch that some work began from. */
export const switchNotice = (began: string | undefined, now: string | undefined): string | undefined =>
  began === undefined || now === began
    ? undefined
    : `The workspace has been switched from ${began} to ${now ?? "no branch"}.`;

/** Work that began on one branch does not land on another unless the user asks for that. */
export async function findSwitch({ folders, project }: RunContext, { isolation }: TaskState) {
  return isolation?.branch && switchNotice(isolation.branch, await folders.store.currentBranch(project.root));
}

/** The command with which the user asks for it. */
export const howToTake = ({ state }: RunContext, { id, checkpoints }: TaskState): string =>
  `troupe restore ${id} ${checkpoints.length > 0 ? `--to ${checkpoints.length}` : `--seq ${state.seq}`}`;
