import { parentIdOf, type Summary, summarise, type TaskState, type TreeState, taskOf } from "@troupe/protocol";
import type { Recording } from "@troupe/view";

/** A point in the past. `time` is on the working clock, and may lie between two events. */
export interface Cursor {
  seq: number;
  time: number;
}

/** Which of the selected task's actors the chart shows. Without a `callId`, a tool executor is the latest one. */
export interface Actor {
  machine: string;
  callId?: string;
}

/** How a tree stood at the moment in view. Every pane draws from the same one. */
export interface Scene {
  recording: Recording;
  seq: number;
  /** Whether that moment is the present. */
  atHead: boolean;
  /** Whether a process runs the tree at present. */
  held: boolean;
  /** That moment, in milliseconds since 1970. */
  at: number;
  tree: TreeState;
  root: Summary;
  /** The selected task; before it existed, its nearest ancestor. */
  task: TaskState;
}

function nearest(tree: TreeState, taskId: string): TaskState {
  const parentId = parentIdOf(taskId);
  return tree.tasks.get(taskId) ?? (parentId === undefined ? taskOf(tree, tree.rootId) : nearest(tree, parentId));
}

export function sceneOf(
  recording: Recording,
  taskId: string,
  present: { held: boolean; now?: number },
  cursor?: Cursor,
): Scene {
  const { held, now } = present;
  // Before the root task was created there is nothing to show.
  const first = recording.events.findIndex(({ type }) => type === "message.queued" || type === "workflow.started") + 1;
  const tree = recording.treeAt(cursor ? Math.max(cursor.seq, first || recording.head.seq) : recording.head.seq);
  const atHead = tree === recording.head;
  return {
    ...{ recording, atHead, held, tree },
    seq: tree.seq,
    at: (atHead && now) || tree.lastEventAt,
    root: summarise(tree, tree.rootId, { held: held || !atHead }),
    task: nearest(tree, taskId),
  };
}
