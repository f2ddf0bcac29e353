import { tasks } from "@troupe/i18n/tasks";
import type { TroupeEvent, WorkflowNote, WorkflowReport } from "@troupe/protocol";
import { reuseText } from "@troupe/view";
import type { Paint, Style } from "../output.ts";
import type { Lane } from "./lane.ts";
import { progressLine } from "./progress.ts";
import { clip, oneLine } from "./text.ts";

export function noteParts(note: WorkflowNote): [mark: string, text: string, style: Style] {
  if (note.type === "phase") return ["◆", note.title, "bold"];
  return note.type === "log" ? ["·", note.text, "reset"] : ["→", note.state.replaceAll(",", ", "), "dim"];
}

/** To be called once the lane's transcript has taken the event. */
export function addToWorkflow(event: TroupeEvent, lane: Lane): void {
  const { outline } = lane.transcript;
  if (!outline) return;
  const { canvas } = lane;
  if (event.type === "workflow.started") lane.note(canvas.paint("cyan", "›"), `workflow ${event.source.name}`, "bold");
  if (event.type === "workflow.noted") {
    const [mark, text, style] = noteParts(event.note);
    lane.note(canvas.paint("cyan", mark), text, style);
  }
  const step = (event.type === "step.ended" || event.type === "step.reused") && outline.steps.get(event.callId);
  if (!step) return;
  if (step.reused) lane.note(canvas.paint("green", "↺"), `reused ${clip(oneLine(step.label), 200)}`, "dim");
  // The only step of a phase has just said how it went.
  else if (step.phase.steps.length > 1) lane.print([`  ${progressLine(step.phase, canvas)}`]);
}

/** What a workflow that was started again took from its earlier passes, and what those left behind. */
export function reportLines(report: WorkflowReport | undefined, paint: Paint): string[] {
  if (!report || report.pass === 1) return [];
  const words = tasks.en.workflow;
  const gone = report.gone.map(({ label, taskId, files }) =>
    oneLine(`${label}${taskId ? ` (${taskId})` : ""}: ${files.join(", ")}`),
  );
  return [
    `${words.steps}: ${reuseText(report, words)}`,
    ...(gone.length > 0 ? [paint("yellow", words.gone), ...gone.map((line) => `  ${line}`)] : []),
  ];
}
