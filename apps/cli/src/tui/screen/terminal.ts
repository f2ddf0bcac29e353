import { type Key, readKeys } from "../input/keys.ts";
import { layOut, type Panel, type Scene } from "./frame.ts";
import { type Block, fold, type Look, type Theme } from "./look.ts";

const FRAME_MS = 25;
const RESIZE_MS = 80;
const KEPT_BLOCKS = 200;
const MARK_PASTES = "\x1b[?2004h";
const RESTORE = "\x1b[?2004l\x1b[?25h";
/** Clears what is in sight, and leaves the scrollback alone. */
const CLEAR = "\x1b[H\x1b[J";
const ERASE_DOWN = "\r\x1b[J";
/** Between these the cursor is hidden and the terminal holds back its drawing, so nothing flickers. */
const BEGIN_FRAME = "\x1b[?2026h\x1b[?25l";
const END_FRAME = "\x1b[?25h\x1b[?2026l";
const NO_FRAME = { rows: [], cursor: { x: 0, y: 0 } };

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");

/** What the terminal shows and gives its keys to. */
export interface View {
  scene(look: Look, height: number): Scene;
  press(key: Key): void;
}

/** Owns the terminal from its construction until `close`, and gives it back however the process ends. */
export class Terminal {
  readonly theme: Theme;
  /** Settles if the terminal goes away, or something cannot be drawn. */
  readonly lost: Promise<void>;
  readonly #stopKeys: () => void;
  #view: View | undefined;
  #blocks: Block[] = [];
  #unprinted: Block[] = [];
  #drawn = { frame: "", cursorRow: 0 };
  #repaints = false;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;
  #fail: (error: unknown) => void = () => {};

  constructor(theme: Theme) {
    this.theme = theme;
    this.lost = new Promise((resolve, reject) => {
      this.#fail = reject;
      process.stdin.on("end", resolve).on("error", () => resolve());
    });
    this.#take();
    process.on("exit", this.#giveBack);
    process.stdout.on("resize", this.#resized);
    this.#stopKeys = readKeys(process.stdin, (key) => this.#press(key));
  }

  /** One column is left free: terminals differ in what a full row does to the cursor. */
  get look(): Look {
    return { ...this.theme, width: Math.max((process.stdout.columns || 80) - 1, 8) };
  }

  show(view: View | undefined): void {
    this.#view = view;
    this.redraw();
  }

  print(block: Block): void {
    this.#unprinted.push(block);
    this.redraw();
  }

  redraw(): void {
    if (!this.#closed) this.#timer ??= setTimeout(() => this.#draw(), FRAME_MS);
  }

  close(): void {
    this.#view = undefined;
    this.#draw();
    this.#closed = true;
    this.#stopKeys();
    process.stdout.off("resize", this.#resized);
    process.off("exit", this.#giveBack);
    this.#giveBack();
  }

  #press(key: Key): void {
    try {
      if (key.name === "ctrl+z") this.#suspend();
      else if (key.name === "ctrl+l") this.#repaints = true;
      else this.#view?.press(key);
      this.redraw();
    } catch (error) {
      this.#fail(error);
    }
  }

  #draw(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { look } = this;
    const height = process.stdout.rows || 24;
    try {
      const scene = this.#view?.scene(look, height);
      this.#paint(this.#finishedText(look, height), scene ? layOut(scene, look, height) : NO_FRAME);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Erases the last frame, adds the finished text to the scrollback, and draws the new frame below it. */
  #paint(finished: string, { rows, cursor }: Panel["field"]): void {
    // The real cursor, so that an input method composes in the right place.
    const frame = `${rows.join("\n")}${up(rows.length - 1 - cursor.y)}\x1b[${cursor.x + 1}G`;
    if (!finished && frame === this.#drawn.frame) return;
    process.stdout.write(`${BEGIN_FRAME}${up(this.#drawn.cursorRow)}${ERASE_DOWN}${finished}${frame}${END_FRAME}`);
    this.#drawn = { frame, cursorRow: cursor.y };
  }

  #finishedText(look: Look, height: number): string {
    const rowsOf = (block: Block) => block(look).flatMap((line) => fold(line, look.width, { trim: false }));
    let inSight: string[] = [];
    for (const block of this.#repaints ? this.#blocks.toReversed() : []) {
      if (inSight.length < height) inSight = [...rowsOf(block), ...inSight].slice(-height);
    }
    const fresh = this.#unprinted.splice(0);
    this.#blocks = [...this.#blocks, ...fresh].slice(-KEPT_BLOCKS);
    const start = this.#repaints ? CLEAR : "";
    this.#repaints = false;
    return start + [...inSight, ...fresh.flatMap(rowsOf)].map((row) => `${row}\n`).join("");
  }

  /** The terminal has rewrapped the last frame in a way of its own, so the screen is drawn afresh. */
  readonly #resized = (): void => {
    this.#repaints = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#draw(), RESIZE_MS);
  };

  #suspend(): void {
    const view = this.#view;
    this.#view = undefined;
    this.#draw();
    this.#giveBack();
    // This returns when the shell brings the job back.
    process.kill(0, "SIGTSTP");
    this.#take();
    this.#view = view;
  }

  #take(): void {
    process.stdin.setRawMode(true);
    process.stdout.write(MARK_PASTES);
  }

  readonly #giveBack = (): void => {
    process.stdout.write(RESTORE);
    if (process.stdin.readable) process.stdin.setRawMode(false);
  };
}
