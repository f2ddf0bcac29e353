import { awaitsPerson, type CallState, openReviewOf, type TaskState, taskOf } from "@troupe/protocol";
import { doingOf, type Recording } from "@troupe/view";

/** Whether nothing in a running tree can go on until a person has decided or said something. */
export function needsOnlyPerson(recording: Recording): boolean {
  const { head } = recording;
  const root = head.tasks.get(head.rootId);
  const isStuck = ({ childId, ...state }: CallState): boolean =>
    childId === undefined ? awaitsPerson(state) : waits(taskOf(head, childId));
  const isAtWork = (state: CallState) =>
    state.childId === undefined ? state.intent !== undefined : !taskOf(head, state.childId).ending && !isStuck(state);

  function waits(task: TaskState): boolean {
    if (task.ending) return false;
    if (openReviewOf(task)) return true;
    const open = task.reply?.calls.filter(({ outcome }) => !outcome) ?? [];
    // A model's later calls queue behind the one that asks. A workflow's steps each go their own way.
    return open.some(isStuck) && (task.workflow ? open.every(isStuck) : !open.some(isAtWork));
  }
  return root !== undefined && (waits(root) || doingOf(recording, root, head.seq).reason === "message");
}
