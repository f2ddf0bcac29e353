import { tasks } from "@troupe/i18n/tasks";
import type { Ask, Call, Outcome, ReviewRequest, Todo } from "@troupe/protocol";
import {
  diffBody,
  type FileDiff,
  isCommand,
  linesOfFile,
  proposalOf,
  shownResult,
  subjectOf,
  verbOf,
} from "@troupe/view";
import type { Paint, Style } from "../output.ts";
import { clip, oneLine, plain, wrap } from "./text.ts";

/** Where lines are going: how to colour them, and how many characters fit. */
export interface Canvas {
  paint: Paint;
  width: number;
  /** English, if absent. */
  words?: typeof tasks.en;
}

const wordsOf = ({ words = tasks.en }: Canvas) => words;

const MOST_DIFF_LINES = 40;
const MOST_OUTPUT_LINES = 6;
const LONGEST_LINE = 400;
/** The lines after a command's output that tell the model how to read on, or to stop it. */
const ADVICE_FOR_MODEL =
  /^\[(For more, use read_command_output|It goes on after|It is stopped when|To stop it, run).*\]$/;

const MARKS: Record<Outcome["status"], [mark: string, style: Style]> = {
  ok: ["✓", "green"],
  error: ["✗", "red"],
  invalid: ["✗", "red"],
  denied: ["⊘", "yellow"],
  declined: ["⊘", "yellow"],
  interrupted: ["■", "yellow"],
};

const TODO_MARKS: Record<Todo["status"], [mark: string, style: Style]> = {
  completed: ["[x]", "dim"],
  in_progress: ["[-]", "cyan"],
  pending: ["[ ]", "reset"],
};

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": ["cyan", "dim"] };

export const diffStyle = (line: string): Style => DIFF_STYLES[line.charAt(0)] ?? "dim";

export const shortVerb = (tool: string): string => clip(oneLine(verbOf(tool)), 80);

/** One line: a mark, the call, and a note on how it went. */
export function callLine(mark: string, call: Call, note: string, { paint, width }: Canvas): string {
  const verb = shortVerb(call.name);
  const room = Math.min(width, LONGEST_LINE) - verb.length - 3;
  const subject = clip(oneLine(subjectOf(call)), Math.max(room - Math.min(note.length + 3, room / 2), 12));
  const tail = note && paint("dim", `· ${clip(note, Math.max(room - subject.length - 3, 12))}`);
  return [mark, paint("bold", verb), subject, tail].filter(Boolean).join(" ");
}

const indented = (line: string, style: Style, { paint, width }: Canvas) =>
  `  ${paint(style, clip(line.replaceAll("\t", "  "), Math.min(width - 2, LONGEST_LINE)))}`;

/** A terminal would show only what follows a line's last carriage return, as progress bars intend. */
export const linesOf = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => plain(line.trimEnd().split("\r").at(-1) ?? ""))
    .filter((line) => line.trim() !== "");

/** What happens to the file, and then every line, uncut. */
function fileLines(file: FileDiff, canvas: Canvas): string[] {
  const { paint } = canvas;
  const title = `${wordsOf(canvas).fileActions[file.action]} ${file.path}`;
  return [
    `  ${paint(file.action === "delete" ? ["bold", "red"] : "bold", title)}`,
    ...linesOfFile(file).map((line) => `  ${paint(diffStyle(line), line.replaceAll("\t", "  "))}`),
  ];
}

function diffLines(body: readonly string[], canvas: Canvas): string[] {
  const shown = body.slice(0, MOST_DIFF_LINES).map((line) => indented(line, diffStyle(line), canvas));
  const hidden = body.length - shown.length;
  return hidden > 0 ? [...shown, indented(`… ${wordsOf(canvas).moreLines(hidden)}`, "dim", canvas)] : shown;
}

export function tailLines(lines: readonly string[], canvas: Canvas): string[] {
  const hidden = lines.length > MOST_OUTPUT_LINES + 1 ? lines.length - MOST_OUTPUT_LINES : 0;
  const shown = [...(hidden > 0 ? [`… ${wordsOf(canvas).earlierLines(hidden)}`] : []), ...lines.slice(hidden)];
  return shown.map((line) => indented(line, "dim", canvas));
}

export const todoLines = (todos: readonly Todo[], canvas: Canvas): string[] =>
  todos.map(({ text, status }) => indented(`${TODO_MARKS[status][0]} ${oneLine(text)}`, TODO_MARKS[status][1], canvas));

const paragraph = (text: string, style: Style, { paint, width }: Canvas) =>
  text.split("\n").flatMap((line) => wrap(line, width - 2).map((row) => `  ${paint(style, row)}`));

function resultOf(call: Call, outcome: Outcome, canvas: Canvas): { note?: string; details?: string[] } {
  if (outcome.todos) {
    const done = outcome.todos.filter(({ status }) => status === "completed").length;
    return { note: wordsOf(canvas).todosDone(done, outcome.todos.length), details: todoLines(outcome.todos, canvas) };
  }
  if (outcome.diff) {
    const body = diffBody(plain(outcome.diff));
    const signed = (sign: string) => sign + body.filter((line) => line.startsWith(sign)).length;
    return { note: `${signed("+")} ${signed("-")}`, details: diffLines(body, canvas) };
  }
  const numbered = call.name === "read_file" && outcome.status === "ok" && outcome.text.match(/^ *\d+ ?[|\t]/gm);
  if (numbered) return { note: wordsOf(canvas).lines(numbered.length) };
  const lines = linesOf(outcome.text);
  const ran = outcome.status === "ok" || outcome.status === "error";
  if (isCommand(call) && ran) {
    while (ADVICE_FOR_MODEL.test(lines.at(-1) ?? "")) lines.pop();
    const [, code] = /^Exit code (\d+)\.$/.exec(lines[0] ?? "") ?? [];
    if (code === undefined) return { details: tailLines(lines, canvas) };
    return { note: code === "0" ? "" : `exit ${code}`, details: tailLines(lines.slice(1), canvas) };
  }
  if (outcome.status !== "ok") {
    const reason = clip(lines.slice(0, MOST_OUTPUT_LINES).join("\n"), LONGEST_LINE);
    const note = outcome.status === "error" ? "" : wordsOf(canvas).outcome[outcome.status];
    return { note, details: reason ? paragraph(reason, "dim", canvas) : [] };
  }
  if (call.name === "ask_followup_question") return { note: oneLine(shownResult(call, outcome)) };
  return { note: lines.length > 1 ? wordsOf(canvas).lines(lines.length) : oneLine(lines[0] ?? "") };
}

export function settledLines(call: Call, outcome: Outcome, canvas: Canvas): string[] {
  const [mark, style] = MARKS[outcome.status];
  const { note = "", details = [] } = resultOf(call, outcome, canvas);
  return [callLine(canvas.paint(style, mark), call, note, canvas), ...details];
}

/** What a person must decide on is shown whole. */
export function askedLines(call: Call, ask: Ask, canvas: Canvas): string[] {
  const { paint } = canvas;
  const mark = paint("yellow", "?");
  if (ask.reason === "question") {
    const suggestions = ask.suggestions.flatMap(({ text }) => paragraph(`- ${oneLine(text)}`, "dim", canvas));
    return [`${mark} ${paint("bold", "ask")}`, ...paragraph(plain(ask.question), "yellow", canvas), ...suggestions];
  }
  const { verb, subject, details, files } = proposalOf(call, ask);
  const [first = "", ...more] = subject.split("\n");
  return [
    `${mark} ${paint("bold", verb)} ${first}`,
    ...more.map((line) => `  ${line}`),
    ...details.map((line) => `  ${paint("yellow", line)}`),
    ...(ask.why ? paragraph(plain(ask.why), "yellow", canvas) : []),
    ...files.flatMap((file) => fileLines(file, canvas)),
  ];
}

/** The result, the check and the files of a review. Without `diffs`, the files are only named. */
export function reviewLines({ result, check, files }: ReviewRequest, canvas: Canvas, diffs?: FileDiff[]): string[] {
  const { paint } = canvas;
  const words = wordsOf(canvas).review;
  const checked = check
    ? [
        `  ${paint("green", `✓ ${words.passed}:`)} ${oneLine(check.command)}`,
        ...tailLines(linesOf(check.output), canvas),
      ]
    : [indented(words.unchecked, "dim", canvas)];
  return [
    `${paint("yellow", "?")} ${paint("bold", words.offered)}`,
    ...paragraph(plain(result).trim(), "reset", canvas),
    ...checked,
    ...(diffs?.flatMap((file) => fileLines(file, canvas)) ??
      diffLines(
        files.map((path) => `· ${oneLine(path)}`),
        canvas,
      )),
  ];
}
