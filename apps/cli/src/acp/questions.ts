import { awaitsPerson, type Decision, openReviewOf, type TreeState, UsageError } from "@troupe/protocol";
import { sendBack, waitsOf } from "@troupe/view";
import type { Question } from "./editor.ts";
import { labelOf } from "./tool-calls.ts";

export interface OpenQuestion extends Question {
  taskId: string;
  callId: string;
  /** It asks for the reason to send work back with. */
  isReview?: boolean;
}

export const questionsIn = (tree: TreeState): OpenQuestion[] =>
  waitsOf(tree).flatMap(({ taskId, call, ask }) =>
    ask.reason === "question" ? { ...ask, taskId, callId: call.id } : [],
  );

/** Whether nothing at or below the task can go on until one of these questions is answered. */
export function waitsForAnswers(tree: TreeState, questions: OpenQuestion[], taskId = tree.rootId): boolean {
  const task = tree.tasks.get(taskId);
  const open = task?.reply?.calls.filter(({ outcome }) => !outcome) ?? [];
  const own = open.find(awaitsPerson)?.call.id ?? (task && openReviewOf(task)?.reviewId);
  if (own) return questions.some((question) => question.taskId === taskId && question.callId === own);
  const childIds = open.flatMap(({ childId }) => childId ?? []);
  return childIds.length > 0 && childIds.every((childId) => waitsForAnswers(tree, questions, childId));
}

export const questionText = ({ taskId, question, suggestions }: OpenQuestion): string =>
  [`${labelOf(taskId)}${question}\n`, ...suggestions.map(({ text }, at) => `${at + 1}. ${text}`)].join("\n").trim();

/** A bare number picks that suggestion, unless a suggestion is that very number. */
export function answerTo({ suggestions }: OpenQuestion, typed: string): string {
  const picks = /^\d+$/.test(typed) && !suggestions.some(({ text }) => text === typed);
  return (picks && suggestions[Number(typed) - 1]?.text) || typed;
}

export function decisionOn(question: OpenQuestion, typed: string): Decision {
  const decision = question.isReview ? sendBack(typed) : { type: "answer" as const, text: answerTo(question, typed) };
  if (!decision) throw new UsageError(question.question);
  return decision;
}
