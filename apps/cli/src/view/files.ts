import { depthOf, type EventOf, parentIdOf, type TroupeEvent } from "@troupe/protocol";
import { endsUserCommand, reasonIn, repeatsReason, userCommandOutcome, verdictOf } from "@troupe/view";
import { linesOf, reviewLines, settledLines, tailLines } from "./calls.ts";
import type { Lane } from "./lane.ts";
import { commandLine } from "./text.ts";

/** Shows what Troupe itself does to files: merges, conflicts, restores, and the user's commands around them. */
export function addToFiles(event: TroupeEvent, lane: Lane): void {
  if (endsUserCommand(event)) showCommand(event, lane);
  if (event.type === "move.ended" && event.applied) showMove(event, lane);
  else if (event.type === "merge.returned" && !repeatsReason(lane.transcript, event)) showReturn(event, lane);
  else if (event.type === "review.asked") lane.print(reviewLines(event, lane.canvas));
  else if (event.type === "review.decided") showVerdict(event, lane);
}

/** Work that is discarded ends its task, which says so. */
function showVerdict({ decision }: EventOf<"review.decided">, lane: Lane): void {
  const { paint } = lane.canvas;
  const verdict = verdictOf(decision);
  if (verdict === "accepted") lane.note(paint("green", "✓"), "accepted");
  else lane.returned = true;
  if (verdict === "sentBack") lane.note(paint("yellow", "↩"), `sent back: ${reasonIn(decision)}`, "yellow");
}

function showCommand(next: TroupeEvent, lane: Lane): void {
  const outcome = userCommandOutcome(next);
  const command = lane.openCall(lane.transcript.commandId);
  if (command) lane.print(settledLines(command.call, outcome, lane.canvas));
  lane.commandFailed = outcome.status === "error";
}

function showMove({ taskId }: EventOf<"move.ended">, lane: Lane): void {
  const { move } = lane;
  const { paint } = lane.canvas;
  if (move?.kind === "land" && move.from !== move.to)
    lane.note(paint("green", "⇡"), `merged into ${parentIdOf(taskId)}`);
  else if (move?.kind === "restore") lane.note(paint("cyan", "↶"), move.label, "dim");
  else if (!move && depthOf(taskId) === 0) {
    // A fork plans this before its run starts.
    const undo = commandLine("restore", taskId);
    lane.note(paint("cyan", "↶"), `the files went back to the point of the fork; to undo that: ${undo}`, "dim");
  }
}

/** The text is written for the model. A person needs only the files that it lists, or the end of what `verify` said. */
function showReturn({ text }: EventOf<"merge.returned">, lane: Lane): void {
  const { move, canvas } = lane;
  const mark = canvas.paint("yellow", "↩");
  const lines = linesOf(text);
  const files = lines.flatMap((line) => /^- (.*)/.exec(line)?.[1] ?? []);
  lane.returned = true;
  if (move?.kind === "catch_up" && move.conflict) {
    lane.note(mark, `conflict in ${files.join(", ")}: sent back to be resolved`, "yellow");
    return;
  }
  lane.note(mark, "not merged: sent back to be mended", "yellow");
  if (!lane.commandFailed) lane.print(tailLines(lines.slice(1, -1), canvas));
}
