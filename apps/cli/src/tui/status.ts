import { dollars } from "@troupe/view";
import { oneLine } from "../view/text.ts";
import type { Controller } from "./controller.ts";
import type { Scene } from "./screen/frame.ts";
import type { Look } from "./screen/look.ts";
import { pathOf } from "./transcript/entries.ts";

const CROWDED_PERCENT = 80;
/** Below this width the figures go without their words. */
const ROOMY = 60;

/** The mode, model and context of the task in view, and the cost of its whole tree. */
export function statusOf(ui: Controller, { paint, says, width }: Look): Scene["status"] {
  const task = ui.printer?.task;
  const { mode, model } = task && ui.subtaskId ? task : ui;
  const place = ui.subtaskId ? [paint(["magenta", "bold"], says.subtask(pathOf(ui.subtaskId)))] : [];
  const dot = paint("dim", " · ");
  const { length } = ui.session.runtime.servers.list();
  const servers = length > 0 ? [paint("green", says.servers.count(length))] : [];
  const left = [...place, paint("cyan", oneLine(mode)), ...servers, paint("dim", oneLine(model.model))].join(dot);
  const usage = ui.session.recording?.head.usage;
  if (!usage) return [left, ""];

  const percent = Math.round((100 * (task?.measured?.tokens ?? 0)) / ui.models.windowOf(model));
  const roomy = width >= ROOMY;
  const context = paint(percent >= CROWDED_PERCENT ? "yellow" : "dim", roomy ? says.context(percent) : `${percent}%`);
  const cost = usage.costUsd === null ? (roomy ? says.costUnknown : "$?") : dollars(usage.costUsd);
  // After condensing, only the next reply tells how much is left.
  return [left, (task?.summary && !task.measured ? "" : context + dot) + paint("dim", cost)];
}
