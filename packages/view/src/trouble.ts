// Why an agent does not get on, and what a person can do about it.
import {
  type Failure,
  hasFailedCheck,
  parentIdOf,
  type Summary,
  type TaskState,
  type TreeState,
  taskOf,
} from "@troupe/protocol";
import { subjectOf } from "./calls.ts";
import type { Doing } from "./doing.ts";
import type { Recording } from "./recording.ts";

/** How a tree stood at one sequence number. */
export interface Moment {
  recording: Recording;
  seq: number;
  /** In milliseconds since 1970. */
  at: number;
  tree: TreeState;
  root: Summary;
}

/** A request or a command that takes longer than this is worth a look. */
const SLOW_MS = 5 * 60_000;

/** `retry` asks the nearest task above that can still act. The last three only show a pane. */
export type NextStep = "resume" | "raise" | "retry" | "answer" | "changes" | "request" | "chat";

export interface Trouble {
  kind:
    | ("approval" | "question" | "review" | "held")
    | ("retry" | "slow")
    | ("key" | "outage" | "budget" | "broke" | "stopped")
    | ("refused" | "check" | "undelivered" | "gave_up" | "misfit" | "failed");
  /** In the words of whoever met it. */
  detail?: string;
  /** The variable that holds the key which the provider refused. */
  keyVariable?: string;
  next: NextStep;
  /** It is the whole run's, and this agent is only one of those that it holds up. */
  shared?: boolean;
}

const providerTrouble = ({ message: detail, keyVariable }: Failure, next: NextStep): Trouble =>
  keyVariable ? { kind: "key", keyVariable, detail, next } : { kind: "outage", detail, next };

/** Why the run has stopped short, unless it only waits for a person. */
export function runTroubleOf({ recording, seq, tree, root }: Moment): Trouble | undefined {
  if (root.status === "running" || root.status === "blocked" || taskOf(tree, root.id).ending) return undefined;
  const detail = tree.lastEnd?.error;
  if (root.status === "over_budget") return { kind: "budget", detail, next: "raise" };
  if (root.status !== "failed") return { kind: "stopped", next: "resume" };
  const cause = recording.events.findLast(
    (event) => event.seq <= seq && event.type === "request.failed" && event.failure.message === detail,
  );
  if (cause?.type === "request.failed") return providerTrouble(cause.failure, "resume");
  return { kind: "broke", detail, next: "resume" };
}

/** How the task's latest request failed, if it did. */
function lastFailure({ recording, seq }: Moment, taskId: string): Failure | undefined {
  const last = recording
    .eventsOf(taskId)
    .findLast((event) => event.seq <= seq && (event.type === "request.failed" || event.type === "request.sent"));
  return last?.type === "request.failed" ? last.failure : undefined;
}

function failureOf(moment: Moment, { unmerged, error }: Summary, task: TaskState): Trouble {
  const parent = moment.tree.tasks.get(parentIdOf(task.id) ?? "");
  // A workflow reads no messages, so nobody can ask it to try again.
  const again = !parent ? "resume" : parent.workflow ? "chat" : "retry";
  const detail = error ?? undefined;
  if (task.ending?.cause) return { kind: task.ending.cause, detail, next: parent ? again : "chat" };
  if (hasFailedCheck(task)) return { kind: "check", detail, next: again };
  if (lastFailure(moment, task.id)) return { kind: "refused", detail, next: "request" };
  if (unmerged && task.returns > 0) return { kind: "undelivered", detail, next: "changes" };
  return { kind: "failed", detail, next: again };
}

/** `doing` is given for a task that is running, and `ofRun` is what `runTroubleOf` gives. */
export function troubleOf(moment: Moment, summary: Summary, doing?: Doing, ofRun?: Trouble): Trouble | undefined {
  const task = taskOf(moment.tree, summary.id);
  if (summary.held) return { kind: "held", next: "changes" };
  if (task.ending) return task.ending.status === "failed" ? failureOf(moment, summary, task) : undefined;
  const wait = summary.waiting.find(({ taskId }) => taskId === task.id);
  if (wait) return { kind: wait.reason, detail: wait.detail, next: "answer" };
  if (!doing) return ofRun && { ...ofRun, shared: task.id !== moment.root.id };
  if (doing.reason === "retry") return { kind: "retry", detail: doing.failure, next: "request" };
  const failure = doing.reason === "paused" && lastFailure(moment, task.id);
  if (failure) return providerTrouble(failure, "request");
  const isSlow = (doing.activity === "tool" || doing.activity === "model") && moment.at - doing.since > SLOW_MS;
  return isSlow ? { kind: "slow", detail: doing.call && subjectOf(doing.call), next: "chat" } : undefined;
}
