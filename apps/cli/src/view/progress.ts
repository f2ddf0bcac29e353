import { tasks } from "@troupe/i18n/tasks";
import { isUnderWay, type Outline, type Phase, progressText } from "@troupe/view";
import type { Canvas } from "./calls.ts";
import { clip, oneLine } from "./text.ts";

const BAR_COLUMNS = 12;
const TITLE_COLUMNS = 40;

export function progressLine(phase: Phase, { paint, words = tasks.en }: Canvas): string {
  const { title = words.workflow.steps, steps, ended } = phase;
  const filled = Math.floor((BAR_COLUMNS * ended) / Math.max(steps.length, 1));
  const bar = paint("cyan", "━".repeat(filled)) + paint("dim", "─".repeat(BAR_COLUMNS - filled));
  return `${paint("bold", clip(oneLine(title), TITLE_COLUMNS))} ${bar} ${paint("dim", progressText(phase, words.workflow))}`;
}

/** A row for each phase that has steps under way. */
export const progressRows = (outline: Outline | undefined, canvas: Canvas): string[] =>
  (outline?.phases ?? []).filter(isUnderWay).map((phase) => progressLine(phase, canvas));
