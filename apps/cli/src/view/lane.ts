import { type FolderUpdate, firstChars } from "@troupe/protocol";
import { type CallEntry, foldTranscript } from "@troupe/view";
import type { Style, Surface } from "../output.ts";
import { type Canvas, callLine, linesOf } from "./calls.ts";
import { progressRows } from "./progress.ts";
import { clip, plain, wrap } from "./text.ts";

type Voice = "text" | "reasoning";

const LABEL_COLOURS = ["cyan", "magenta", "blue", "yellow", "green"] as const;
const VOICES: Record<Voice, Style> = { text: "reset", reasoning: ["dim", "italic"] };

/** One task's share of the output. It prints only whole lines, each under its label, so tasks cannot garble each other. */
export class Lane {
  readonly transcript = foldTranscript([]);
  /** What the task is busy with or waiting for, other than a call. */
  doing: string | undefined;
  /** The latest change that Troupe itself set out to make to a folder for it. */
  move: FolderUpdate | undefined;
  /** Its work is not merged when it completes, but kept for its parent to decide on. */
  holdsWork = false;
  /** The snapshots that its copy started from, and has reached. */
  #base: string | undefined;
  head: string | undefined;
  /** The user's last command failed, and its output has been shown. */
  commandFailed = false;
  /** Its completion has gone back to it, and that has been shown. */
  returned = false;
  /** Whether the reply under way has been shown as it came. */
  readonly #output: Surface;
  readonly #print: (line: string) => void;
  readonly #label: string;
  readonly #labelWidth: number;
  #voice: Voice = "text";
  #unfinished = "";
  #midParagraph = false;

  /** `path` is the task's id below the task in view, such as `2.1`; it is empty for that task itself. */
  constructor(path: string, output: Surface, print: (line: string) => void) {
    const sum = path.split(".").reduce((total, ordinal) => total + Number(ordinal), 0);
    this.#label = path && `${output.paint(LABEL_COLOURS[(sum - 1) % LABEL_COLOURS.length] ?? "cyan", `[${path}]`)} `;
    this.#labelWidth = path ? path.length + 3 : 0;
    this.#output = output;
    this.#print = print;
  }

  get canvas(): Canvas {
    return { paint: this.#output.paint, width: Math.max(this.#output.columns - this.#labelWidth - 1, 20) };
  }

  /** A task that changed nothing has nothing to hold. */
  get isHeld(): boolean {
    return this.holdsWork && this.head !== this.#base;
  }

  startFrom(base: string | undefined): void {
    if (base !== this.#base) [this.#base, this.head] = [base, base];
  }

  /** Its latest move has been applied. */
  followMove(): void {
    const { move } = this;
    if (move?.kind === "land") [this.#base, this.head] = [move.head, move.head];
    if (move?.kind === "catch_up") [this.#base, this.head] = [move.base, move.to];
  }

  /** A call that has no result yet. Once it has started a child, the child's own lines stand for it. */
  openCall(callId = ""): CallEntry | undefined {
    const entry = this.transcript.entries[this.transcript.open.get(callId) ?? -1];
    return entry?.type === "call" && !entry.childId ? entry : undefined;
  }

  get openCalls(): CallEntry[] {
    return [...this.transcript.open.keys()].flatMap((callId) => this.openCall(callId) ?? []);
  }

  print(lines: readonly string[]): void {
    for (const line of lines) this.#print(this.#label + line);
  }

  /** Prints a whole text, wrapped, after a mark of one character. */
  note(mark: string, text: string, style: Style = "reset"): void {
    const { paint, width } = this.canvas;
    const rows = plain(text)
      .trim()
      .split("\n")
      .flatMap((line) => wrap(line, width - 2));
    this.print(rows.map((row, index) => `${index === 0 ? mark : " "} ${paint(style, row)}`));
  }

  /** Takes a piece of the model's words, and prints the rows that it completes. */
  say(voice: Voice, piece: string): void {
    if (voice !== this.#voice) this.endSpeech();
    this.#voice = voice;
    const [first = "", ...later] = piece.split("\n");
    this.#unfinished += first;
    for (const next of later) {
      this.#speak(this.#rows());
      this.#unfinished = next;
    }
    if (this.#unfinished.length > this.canvas.width && piece.includes(" ")) {
      const rows = wrap(this.#unfinished, this.canvas.width);
      this.#unfinished = rows.pop() ?? "";
      this.#speak(rows.map(plain));
    }
  }

  endSpeech(): void {
    if (this.#unfinished.trim() !== "") this.#speak(this.#rows());
    this.#unfinished = "";
    this.#midParagraph = false;
  }

  /** What the task is doing at this moment. */
  activity(spinner: string): string[] {
    const { canvas } = this;
    const mark = canvas.paint("cyan", spinner);
    const hasEnded = this.transcript.entries.at(-1)?.type === "task.ended";
    const running = hasEnded ? [] : this.openCalls.filter(({ started }) => started);
    const rows = running.map(({ call, output = "" }) =>
      callLine(mark, call, linesOf(output).at(-1)?.trim() ?? "", canvas),
    );
    if (!hasEnded) rows.unshift(...progressRows(this.transcript.outline, canvas).map((row) => `${mark} ${row}`));
    if (this.#unfinished) {
      rows.push(canvas.paint(VOICES[this.#voice], clip(plain(firstChars(this.#unfinished, 1000)), canvas.width)));
    } else if (this.doing && !this.openCall(this.transcript.commandId))
      rows.push(`${mark} ${canvas.paint("dim", clip(this.doing, canvas.width - 2))}`);
    return rows.map((row) => this.#label + row);
  }

  #rows(): string[] {
    return wrap(plain(this.#unfinished), this.canvas.width);
  }

  /** Keeps one blank line between paragraphs, and none before the first. */
  #speak(rows: readonly string[]): void {
    for (const row of rows) {
      const blank = row.trim() === "";
      if (!blank || this.#midParagraph) this.print([this.#output.paint(VOICES[this.#voice], row)]);
      this.#midParagraph = !blank;
    }
  }
}
