import { type Decision, openReviewOf, type ReviewRequest, type TreeState } from "@troupe/protocol";

/** A task's work that waits for a person. */
export interface OpenReview {
  taskId: string;
  review: ReviewRequest;
}

/** Those of older tasks come first. */
export const reviewsOf = ({ tasks }: TreeState): OpenReview[] =>
  [...tasks.values()].flatMap((task) => {
    const review = openReviewOf(task);
    return review ? { taskId: task.id, review } : [];
  });

export const ACCEPT: Decision = { type: "approve" };
export const DISCARD: Decision = { type: "deny" };

/** A refusal without a reason would discard the work, so a blank reason gives no decision. */
export const sendBack = (reason: string): Decision | undefined =>
  reason.trim() ? { type: "deny", reason: reason.trim() } : undefined;

export const reasonIn = (decision: Decision): string => (decision.type === "deny" && decision.reason?.trim()) || "";

export function verdictOf(decision: Decision): "accepted" | "sentBack" | "discarded" {
  if (decision.type !== "deny") return "accepted";
  return reasonIn(decision) ? "sentBack" : "discarded";
}
