import stringWidth from "fast-string-width";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { Style } from "../../output.ts";
import { diffStyle } from "../../view/calls.ts";
import { table } from "../../view/text.ts";
import { fold, hang, type Look, narrower, shown } from "../screen/look.ts";

/** Parsing can take quadratic time, so a long text is parsed this many characters at a time. */
const WINDOW = 10_000;
/** From a longer block on, a text is shown as it is. */
const LONGEST_BLOCK = 50_000;

/** The lexer gives other tokens only with extensions. */
const known = (tokens: readonly Token[] = []) => tokens as readonly MarkedToken[];

export function markdownLines(text: string, look: Look): string[] {
  const parts: string[][] = [];
  let rest = shown(text);
  while (rest.length > WINDOW) {
    const length = wholeBlocksIn(rest.slice(0, WINDOW)) || wholeBlocksIn(rest.slice(0, LONGEST_BLOCK));
    if (length === 0) break;
    parts.push(blocks(Lexer.lex(rest.slice(0, length)), look));
    rest = rest.slice(length);
  }
  parts.push(rest.length > LONGEST_BLOCK ? fold(rest, look.width) : blocks(Lexer.lex(rest), look));
  return joined(parts, [""]);
}

/** How much of a text that is still arriving is whole blocks, which nothing that follows can change. */
export function settledLength(text: string): number {
  for (let done = 0; ; ) {
    const length = wholeBlocksIn(text.slice(done, done + WINDOW));
    if (length === 0 || done + WINDOW >= text.length) return done + length;
    done += length;
  }
}

function wholeBlocksIn(text: string): number {
  const lines = text.slice(0, text.lastIndexOf("\n") + 1);
  const last = Lexer.lex(lines).findLast(({ type }) => type !== "space");
  if (!last) return 0;
  const isOver = last.type === "paragraph" && lines.endsWith("\n\n");
  return isOver ? lines.length : Math.max(lines.lastIndexOf(last.raw.trimEnd()), 0);
}

const joined = (parts: readonly string[][], gap: readonly string[]): string[] =>
  parts.filter((rows) => rows.length > 0).flatMap((rows, index) => (index > 0 ? [...gap, ...rows] : rows));

function blocks(tokens: readonly Token[], look: Look, gap = [""]): string[] {
  const parts = known(tokens).map((token) => block(token, look));
  return joined(parts, gap);
}

function block(token: MarkedToken, look: Look): string[] {
  const { paint, width } = look;
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return fold(paint(token.depth === 1 ? ["bold", "underline"] : "bold", inline(token.tokens, look)), width);
    case "paragraph":
    case "text":
      return fold(inline(token.tokens ?? [token], look), width);
    case "code":
      return token.text.split("\n").flatMap((line) => {
        const style = token.lang === "diff" ? diffStyle(line) : "cyan";
        return fold(line, width - 2, { trim: false }).map((row) => `  ${paint(style, row)}`);
      });
    case "blockquote":
      return blocks(token.tokens, narrower(look, 2)).map((row) => paint("dim", "│ ") + row);
    case "list":
      return token.items.flatMap((item, index) => {
        const bullet = token.ordered ? `${Number(token.start) + index}. ` : "• ";
        const mark = item.task ? `[${item.checked ? "x" : " "}] ` : bullet;
        return hang(paint("dim", mark), blocks(item.tokens, narrower(look, mark.length), []));
      });
    case "table":
      return tableLines(token, look);
    case "hr":
      return [paint("dim", "─".repeat(Math.min(width, 40)))];
    default:
      return fold(token.raw.trimEnd(), width);
  }
}

const inline = (tokens: readonly Token[], look: Look): string =>
  known(tokens)
    .map((token) => span(token, look))
    .join("");

function span(token: MarkedToken, look: Look): string {
  // Line by line, so that no style runs on into a margin.
  const paint = (style: Style, text: string) => text.replace(/.+/g, (line) => look.paint(style, line));
  switch (token.type) {
    case "strong":
      return paint("bold", inline(token.tokens, look));
    case "em":
      return paint("italic", inline(token.tokens, look));
    case "del":
      return paint("strikethrough", inline(token.tokens, look));
    case "codespan":
      return look.colours ? paint("cyan", token.text) : token.raw;
    case "link":
      if (token.text === token.href) return paint("underline", shown(token.href));
      return `${inline(token.tokens, look)} ${paint("dim", `(${shown(token.href)})`)}`;
    case "br":
      return "\n";
    case "checkbox":
      return "";
    case "text":
    case "escape":
      // The lexer decodes `&#27;`.
      return shown(token.text);
    default:
      return token.raw;
  }
}

/** In columns if they fit, and otherwise a row at a time. */
function tableLines({ header, rows, align }: Tokens.Table, look: Look): string[] {
  const { paint, width } = look;
  const head = header.map(({ tokens }) => paint("bold", inline(tokens, look)));
  const body = rows.map((row) => row.map(({ tokens }) => inline(tokens, look)));
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((row) => stringWidth(row[column] ?? ""))));
  if (widths.reduce((sum, one) => sum + one + 2, -2) > width && body.length > 0) {
    const cells = (row: string[]) => row.flatMap((cell, column) => fold(`${head[column]}: ${cell}`, width - 2));
    return body.flatMap((row) => hang(paint("dim", "• "), cells(row)));
  }
  const rule = widths.map((one) => paint("dim", "─".repeat(one)));
  const placed = (cell: string, column: number) =>
    align[column] === "right" ? " ".repeat((widths[column] ?? 0) - stringWidth(cell)) + cell : cell;
  return table([head, rule, ...body].map((row) => row.map(placed)));
}
