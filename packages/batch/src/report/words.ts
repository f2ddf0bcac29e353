import { categoryOf, type Row } from "../row.ts";

/** What became of a row, in a word or two. */
export function verdictOf(row: Row): string {
  const { status, verified, merge } = row;
  if (categoryOf(row) === "blocked") return "blocked";
  if (status !== "completed") return status.replace("_", " ");
  if (verified === false) return "failed verify";
  if (merge === "conflict") return "conflict";
  return verified ? "verified" : status;
}

export const waitsText = (waiting: Row["waiting"]): string =>
  `It waits for a person. ${waiting.map(({ tool, detail }) => `${tool}: ${detail}`).join("\n")}`;

/** Why a row did not succeed, or was not merged. */
export function problemOf({ error, verifyOutput, conflicts, waiting }: Row): string | undefined {
  const conflict = `Not merged: it conflicts with the workspace or an earlier row in ${conflicts.join(", ")}.`;
  if (conflicts.length > 0) return error ? `${conflict} Its task did not resolve that: ${error}` : conflict;
  return error ?? verifyOutput ?? (waiting.length > 0 ? waitsText(waiting) : undefined);
}

/** Named after the task, as a row's id could be any text. */
export const patchPathOf = ({ changes, taskId }: Row): string | null => changes && `patches/${taskId}.patch`;
