import { awaitsPerson, firstChars, isHeld, lastChars, openReviewOf, type TaskState, taskOf } from "@troupe/protocol";
import { type CallEntry, compact, doingOf, duration, type Recording, subjectOf, verbOf } from "@troupe/view";
import { callLine, linesOf } from "../../view/calls.ts";
import { STATUSES } from "../../view/figures.ts";
import { progressRows } from "../../view/progress.ts";
import { SPINNER } from "../../view/screen.ts";
import { oneLine } from "../../view/text.ts";
import { fold, hang, type Look, shown, truncate } from "../screen/look.ts";
import { pathOf, prose } from "./entries.ts";
import type { Printer } from "./printer.ts";

export const SPINNER_MS = 100;
const OUTPUT_ROWS = 5;
const REASONING_ROWS = 3;
const MOST_TREE_ROWS = 12;
/** Of a block that is longer than any screen, only the end is laid out at each frame. */
const MOST_LIVE_CHARS = 6000;

const spinner = ({ paint }: Look) => paint("cyan", SPINNER.charAt((Date.now() / SPINNER_MS) % SPINNER.length));

function doingText(recording: Recording, task: TaskState, { words }: Look): string {
  const { reason, call, children } = doingOf(recording, task, recording.head.seq);
  const what = call && `${verbOf(call.name)} ${firstChars(subjectOf(call), 200)}`;
  if (reason === "tool" && what) return oneLine(what);
  return children ? `${words.doing[reason]} ${words.subtasks(children)}` : words.doing[reason];
}

/** A task's mark, and what it is doing or how it ended. */
export function standing(recording: Recording, task: TaskState, running: boolean, look: Look): [string, string] {
  if (running && !task.ending) {
    const waits = task.reply?.calls.some(awaitsPerson) || openReviewOf(task);
    return [waits ? look.paint("yellow", "?") : spinner(look), doingText(recording, task, look)];
  }
  if (isHeld(task)) return [look.paint("yellow", "■"), look.words.status.held];
  const status = task.ending?.status ?? "interrupted";
  const [mark, style] = STATUSES[status];
  return [look.paint(style, mark), look.words.status[status]];
}

/** These tasks and all below them, each with the branches that lead to it. */
export function branches(recording: Recording, ids: readonly string[], stem = ""): [string, TaskState][] {
  return ids.flatMap((id, index) => {
    const task = taskOf(recording.head, id);
    const [branch, below] = index === ids.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
    return [[stem + branch, task], ...branches(recording, task.childIds, stem + below)];
  });
}

/** The phases that a workflow is in, and its latest `log` line. */
function workflowRows(recording: Recording, task: TaskState, look: Look): string[] {
  if (!task.workflow || task.ending) return [];
  const { entries, outline } = recording.transcriptAt(task.id, recording.head.seq);
  const last = entries.findLast((entry) => entry.type === "workflow.noted" && entry.note.type === "log");
  const log = last?.type === "workflow.noted" && last.note.type === "log" ? [last.note.text] : [];
  return [...progressRows(outline, look), ...log.map((text) => look.paint("dim", oneLine(firstChars(text, 500))))];
}

function treeRows(recording: Recording, ids: readonly string[], look: Look): string[] {
  const { paint, width, says } = look;
  const all = branches(recording, ids);
  const wanted = all.length > MOST_TREE_ROWS ? all.filter(([, task]) => !task.ending) : all;
  const rows = wanted.slice(0, MOST_TREE_ROWS).map(([branch, task]) => {
    const [mark, doing] = standing(recording, task, true, look);
    const title = truncate(oneLine(task.title), Math.floor(width / 2) - branch.length);
    return [
      `  ${paint("dim", branch)}${mark} ${paint("bold", pathOf(task.id))} ${title} ${paint("dim", `· ${doing}`)}`,
      ...workflowRows(recording, task, look).map((row) => `    ${" ".repeat(branch.length)}${row}`),
    ];
  });
  const hidden = all.length - rows.length;
  return hidden > 0 ? [...rows.flat(), paint("dim", `  ${says.more(hidden)}`)] : rows.flat();
}

function arrivingRows({ arriving }: Printer, look: Look): string[] {
  if (!arriving?.text.trim() || arriving.type === "arguments.delta") return [];
  const { type, text } = arriving;
  if (type === "text.delta" && text.length <= MOST_LIVE_CHARS) return ["", ...prose(text)(look)];
  // From the start of a line, so that the rows stay put as the text grows.
  const end = lastChars(text, MOST_LIVE_CHARS / 2).replace(text.length > MOST_LIVE_CHARS / 2 ? /^.*\n/ : /^/, "");
  const rows = fold(shown(end).trim(), look.width - 2);
  const dimmed = () => rows.slice(-REASONING_ROWS).map((row) => look.paint("dim", row));
  return ["", ...hang("  ", type === "text.delta" ? rows : dimmed())];
}

const tailRows = (output: string, { paint }: Look): string[] =>
  linesOf(lastChars(output, MOST_LIVE_CHARS))
    .slice(-OUTPUT_ROWS)
    .map((line) => paint("dim", `  ${shown(line)}`));

const runningRows = ({ call, output = "" }: CallEntry, look: Look): string[] => [
  "",
  callLine(spinner(look), call, "", look),
  ...tailRows(output, look),
];

/** Something that the person has started beside the task, such as a command of their own. Esc stops it. */
export interface Aside {
  label: string;
  output: string;
  stop(): void;
}

export function asideRows({ label, output }: Aside, look: Look): string[] {
  const what = truncate(oneLine(firstChars(label, 500)), Math.floor(look.width * 0.7));
  return [`${spinner(look)} ${what} ${look.paint("dim", `· ${look.says.cancelHint}`)}`, ...tailRows(output, look)];
}

function headline(recording: Recording, { task, arriving }: Printer, hints: string[], look: Look): string[] {
  const { paint, says, words } = look;
  const { reason, since } = doingOf(recording, task, recording.head.seq);
  if (["message", "approval", "question", "review"].includes(reason)) return [];
  let doing = reason === "tool" ? words.doing.working : doingText(recording, task, look);
  if (arriving?.type === "reasoning.delta") doing = says.thinking;
  if (arriving?.type === "arguments.delta") {
    doing = `${says.writing(oneLine(arriving.name))} (${compact(arriving.text.length)})`;
  }
  const elapsed = duration(Math.max(Date.now() - since, 0)).replace(/\.\d/, "");
  return [`${spinner(look)} ${doing} ${paint("dim", ["", elapsed, ...hints].join(" · ").trim())}`];
}

export const startingRows = (look: Look): string[] => [
  "",
  `${spinner(look)} ${look.words.doing.working} ${look.paint("dim", `· ${look.says.interruptHint}`)}`,
];

/** What is going on in the task in view, below what is finished. */
export function activityRows(recording: Recording, printer: Printer, running: boolean, look: Look): string[] {
  const { paint, says } = look;
  const { held, task } = printer;
  const messages = held.flatMap((entry) =>
    entry.type === "message.queued" ? [paint("dim", `❯ ${says.queued}: ${oneLine(firstChars(entry.text, 500))}`)] : [],
  );
  if (!running || task.ending) return ["", ...messages];
  const calls = held.filter((entry) => entry.type === "call");
  const childIds = calls.flatMap(({ childId }) => childId ?? []);
  const hints = [task.id === recording.rootId ? says.interruptHint : [], childIds.length > 0 ? says.treeHint : []];
  return [
    ...arrivingRows(printer, look),
    ...calls.filter(({ started }) => started).flatMap((entry) => runningRows(entry, look)),
    "",
    ...headline(recording, printer, hints.flat(), look),
    ...progressRows(recording.transcriptAt(task.id, recording.head.seq).outline, look).map((row) => `  ${row}`),
    ...treeRows(recording, childIds, look),
    ...messages,
  ];
}
