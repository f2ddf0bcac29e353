import { styleText } from "node:util";
import { tasks } from "@troupe/i18n/tasks";
import { terminal } from "@troupe/i18n/terminal";
import { firstChars } from "@troupe/protocol";
import cliTruncate from "cli-truncate";
import stringWidth from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";
import { languageIn } from "../../language.ts";
import type { Paint, Style } from "../../output.ts";
import { plain } from "../../view/text.ts";

const NOT_COLOURS = new Set<Style>(["bold", "dim", "italic", "underline", "strikethrough", "inverse"]);

export function themeOf(env: NodeJS.ProcessEnv) {
  const language = languageIn(env);
  const colours = !env.NO_COLOR;
  const paint: Paint = (style, text) => {
    const styles = [style].flat().filter((one) => one !== "reset" && (colours || NOT_COLOURS.has(one)));
    return text && styles.reduce((inner, one) => styleText(one, inner, { validateStream: false }), text);
  };
  return { language, colours, paint, words: tasks[language], says: terminal[language] };
}

export type Theme = ReturnType<typeof themeOf>;

/** A theme, and how many columns there are. */
export type Look = Theme & { width: number };

/** Something in the scrollback. It is kept as a function, so that it can be laid out again at another width. */
export type Block = (look: Look) => string[];

export const narrower = (look: Look, by: number): Look => ({ ...look, width: Math.max(look.width - by, 4) });

/** Text from outside, safe to show and to measure. */
export const shown = (text: string): string => plain(text).replaceAll("\t", "    ");

/** More than any column holds, even with styles or joined emoji. */
const MOST_CHARS_A_COLUMN = 20;

export function truncate(line: string, width: number): string {
  const start = firstChars(line, MOST_CHARS_A_COLUMN * width);
  return stringWidth(start) <= width ? start : cliTruncate(start, Math.max(Math.floor(width), 1));
}

/** Wrapping is slow, and the terminal breaks a longer line by itself. */
const LONGEST_WRAPPED = 5000;

/** Breaks prose at spaces, by what each character takes on screen. */
export const fold = (text: string, width: number, { trim = true } = {}): string[] =>
  text
    .split("\n")
    .flatMap((line, _, lines) =>
      line.length > LONGEST_WRAPPED || (stringWidth(line) <= width && (lines.length === 1 || !line.includes("\x1b")))
        ? [line]
        : wrapAnsi(line, Math.max(width, 2), { hard: true, trim }).split("\n"),
    );

/** Puts a mark before the first row, and lines the others up with it. */
export function hang(mark: string, rows: readonly string[]): string[] {
  const indent = " ".repeat(stringWidth(mark));
  return rows.map((row, index) => (index === 0 ? mark + row : row && indent + row));
}

/** A text from outside after a mark of one column, both in one style. */
export const note =
  (mark: string, text: string, style: Style): Block =>
  ({ paint, width }) =>
    hang(
      `${paint(style, mark)} `,
      fold(shown(text).trim(), width - 2).map((row) => paint(style, row)),
    );

export const spaced =
  (block: Block): Block =>
  (look) => ["", ...block(look)];
