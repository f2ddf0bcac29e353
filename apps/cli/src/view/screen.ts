import type { Output } from "../output.ts";

export const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 80;
const MOST_LIVE_ROWS = 10;

const ERASE_BELOW = "\r\x1b[J";
const up = (rows: number) => `\x1b[${rows}A`;
/** A live row that wrapped would throw off the count of rows to erase. */
const unwrapped = (text: string) => `\x1b[?7l${text}\x1b[?7h`;

/** Lines that stay and, on a terminal, a few rows below them that are redrawn to show what is under way. */
export class Screen {
  readonly #output: Output;
  readonly #liveRows: (spinner: string) => string[];
  #pending = "";
  #drawn = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(output: Output, liveRows: (spinner: string) => string[]) {
    this.#output = output;
    this.#liveRows = liveRows;
  }

  print(line: string): void {
    if (!this.#output.redraws) {
      this.#output.line(line);
      return;
    }
    this.#pending += `${line}\n`;
    this.refresh();
  }

  /** Keeps drawing until nothing is under way. */
  refresh(): void {
    if (!this.#output.redraws) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      const spinner = SPINNER.charAt(Math.floor(performance.now() / FRAME_MS) % SPINNER.length);
      this.#draw(this.#fitting(this.#liveRows(spinner)));
      if (this.#drawn > 0) this.refresh();
    }, FRAME_MS);
  }

  close(): void {
    clearTimeout(this.#timer);
    if (this.#output.redraws) this.#draw([]);
  }

  #fitting(rows: string[]): string[] {
    const room = Math.max(Math.min(MOST_LIVE_ROWS, this.#output.rows - 2), 1);
    if (rows.length <= room) return rows;
    return [...rows.slice(0, room - 1), this.#output.paint("dim", `… and ${rows.length - room + 1} more`)];
  }

  #draw(rows: readonly string[]): void {
    const erase = (this.#drawn > 0 ? up(this.#drawn) : "") + ERASE_BELOW;
    this.#output.write(erase + this.#pending + rows.map((row) => `${unwrapped(row)}\n`).join(""));
    this.#pending = "";
    this.#drawn = rows.length;
  }
}
