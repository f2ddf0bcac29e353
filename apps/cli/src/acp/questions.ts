import { awaitsPerson, type TreeState } from "@troupe/protocol";
import { waitsOf } from "@troupe/view";
import type { Question } from "./editor.ts";
import { labelOf } from "./tool-calls.ts";

export interface OpenQuestion extends Question {
  taskId: string;
  callId: string;
}

export const questionsIn = (tree: TreeState): OpenQuestion[] =>
  waitsOf(tree).flatMap(({ taskId, call, ask }) =>
    ask.reason === "question" ? { ...ask, taskId, callId: call.id } : [],
  );

/** Whether nothing at or below the task can go on until a question is answered. */
export function waitsForAnswers(tree: TreeState, taskId = tree.rootId): boolean {
  const open = tree.tasks.get(taskId)?.reply?.calls.filter(({ outcome }) => !outcome) ?? [];
  const own = open.find(awaitsPerson);
  if (own) return own.ask.reason === "question";
  const childIds = open.flatMap(({ childId }) => childId ?? []);
  return childIds.length > 0 && childIds.every((childId) => waitsForAnswers(tree, childId));
}

export const questionText = ({ taskId, question, suggestions }: OpenQuestion): string =>
  [`${labelOf(taskId)}${question}\n`, ...suggestions.map(({ text }, at) => `${at + 1}. ${text}`)].join("\n").trim();

/** A bare number picks that suggestion, unless a suggestion is that very number. */
export function answerTo({ suggestions }: OpenQuestion, typed: string): string {
  const picks = /^\d+$/.test(typed) && !suggestions.some(({ text }) => text === typed);
  return (picks && suggestions[Number(typed) - 1]?.text) || typed;
}
