import { firstChars, type Summary } from "@troupe/protocol";
import {
  type CallEntry,
  duration,
  type Entry,
  isShownElsewhere,
  readableResult,
  reasonIn,
  verdictOf,
} from "@troupe/view";
import { callLine, settledLines } from "../../view/calls.ts";
import { STATUSES } from "../../view/figures.ts";
import { oneLine } from "../../view/text.ts";
import { noteParts } from "../../view/workflow.ts";
import { type Block, fold, hang, narrower, note, shown } from "../screen/look.ts";
import { markdownLines } from "./markdown.ts";

const MOST_MESSAGE_LINES = 20;
const MOST_REASONING_CHARS = 300;

export const prose =
  (text: string): Block =>
  (look) =>
    hang("  ", markdownLines(text, narrower(look, 2)));

/** The start of it; `troupe show` has the rest. */
export const reasoning = (text: string): Block =>
  note("∴", oneLine(firstChars(text, MOST_REASONING_CHARS)) + (text.length > MOST_REASONING_CHARS ? "…" : ""), "dim");

const message =
  (text: string, images = 0): Block =>
  ({ paint, width, words, says }) => {
    const lines = shown(text).trim().split("\n");
    const hidden = lines.length - MOST_MESSAGE_LINES;
    const rows = fold(lines.slice(0, MOST_MESSAGE_LINES).join("\n"), width - 2, { trim: !/^ /m.test(text) });
    const remarks = [hidden > 0 ? `… ${words.moreLines(hidden)}` : "", images > 0 ? says.images(images) : ""];
    return hang(paint("cyan", "❯ "), [
      ...rows.map((row) => paint("bold", row)),
      ...remarks.filter(Boolean).map((remark) => paint("dim", remark)),
    ]);
  };

/** `asked` tells whether the call was shown whole, for a decision. */
function callBlock({ call, outcome, decision, childId }: CallEntry, asked: boolean): Block | undefined {
  if (!outcome) return undefined;
  if (decision?.type === "answer") {
    const question = note("?", String(call.args.question), "yellow");
    return (look) => [...(asked ? [] : question(look)), ...message(decision.text)(look)];
  }
  if (decision?.type === "deny") {
    return (look) => settledLines(call, { ...outcome, text: decision.reason ?? "" }, look);
  }
  if (outcome.status === "ok" && childId) {
    return (look) => [callLine(look.paint("green", "✓"), call, look.says.subtask(pathOf(childId)), look)];
  }
  return (look) => {
    const lines = settledLines(call, outcome, look);
    return asked && outcome.diff ? lines.slice(0, 1) : lines;
  };
}

/** A subtask's place below its root, such as `2.1`. */
export const pathOf = (taskId: string): string => taskId.split(".").slice(1).join(".");

/** How a finished entry looks, if it shows at all. */
export function blockOf(entry: Entry, asked: boolean): Block | undefined {
  switch (entry.type) {
    case "text":
      return prose(entry.text);
    case "reasoning":
      return reasoning(entry.text);
    case "call":
      return isShownElsewhere(entry) ? undefined : callBlock(entry, asked);
    case "message.queued":
      return message(entry.text, entry.images?.length);
    case "task.switched": {
      const to = [entry.mode, entry.model?.model].filter(Boolean).join(" · ");
      return to ? (look) => note("→", look.says.switched(to), "dim")(look) : undefined;
    }
    case "request.failed": {
      const { failure, retryInMs } = entry;
      // A failure that is not tried again ends the run, which says so.
      if (retryInMs === undefined) return undefined;
      return (look) => note("!", `${failure.message} · ${look.says.retrying(duration(retryInMs))}`, "yellow")(look);
    }
    case "history.condensed":
      return (look) => note("→", look.says.condensed, "dim")(look);
    case "merge.returned":
      return note("!", entry.text, "yellow");
    case "review.decided":
      return (look) => {
        const parts = [look.words.review[verdictOf(entry.decision)], reasonIn(entry.decision)];
        return note("→", parts.filter(Boolean).join(": "), "dim")(look);
      };
    case "workflow.started":
      return (look) => note("→", look.words.workflow.again, "dim")(look);
    case "step.reused":
      return (look) => note("↺", `${look.words.workflow.reused} · ${entry.label}`, "dim")(look);
    case "workflow.noted":
      return note(...noteParts(entry.note));
    case "task.ended":
      return entry.result ? prose(readableResult(entry)) : undefined;
  }
}

export const ending =
  ({ status, error }: Pick<Summary, "status" | "error">): Block =>
  (look) => {
    const [mark, style] = STATUSES[status];
    return note(mark, [look.words.status[status], error].filter(Boolean).join(": "), style)(look);
  };
