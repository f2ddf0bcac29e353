import stringWidth from "fast-string-width";
import type { Panel } from "../screen/frame.ts";
import { hang, type Look } from "../screen/look.ts";
import type { Draft } from "./editor.ts";

const MARK_WIDTH = 2;
/** Only the text about the cursor is laid out, in steps of this size so that rows do not shift with each key. */
const REACH = 2000;

interface Cell {
  offset: number;
  glyph: string;
  width: number;
}

const characters = new Intl.Segmenter();
const widthOf = (cells: readonly Cell[]) => cells.reduce((sum, { width }) => sum + width, 0);

/** Rows of cells, broken at spaces. The end of each line has a cell too, as the cursor can be there. */
function rowsOf({ text, cursor }: Draft, columns: number): Cell[][] {
  const from = Math.max(Math.floor(cursor / REACH) - 1, 0) * REACH;
  const rows: Cell[][] = [];
  let row: Cell[] = [];
  for (const { segment, index } of characters.segment(`${text.slice(from, cursor + REACH)}\n`)) {
    const glyph = segment === "\n" ? " " : segment.replace("\t", "  ");
    const cell = { offset: from + index, glyph, width: stringWidth(glyph) };
    if (widthOf(row) + cell.width > columns) {
      const cut = row.findLastIndex((earlier) => earlier.glyph === " ") + 1;
      rows.push(row.splice(0, cut > row.length / 2 ? cut : row.length));
    }
    row.push(cell);
    if (segment !== "\n") continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

function layOut(draft: Draft, { width }: Look) {
  const rows = rowsOf(draft, width - MARK_WIDTH);
  const y = rows.findLastIndex(([first]) => first && first.offset <= draft.cursor);
  return { rows, y, x: widthOf((rows[y] ?? []).filter(({ offset }) => offset < draft.cursor)) };
}

/** The draft with its cursor a row up or down, if there is such a row. */
export function moveRow(draft: Draft, step: -1 | 1, look: Look): Draft | undefined {
  const { rows, x, y } = layOut(draft, look);
  const cell = rows[y + step]?.findLast((_, index, row) => widthOf(row.slice(0, index)) <= x);
  return cell && { ...draft, cursor: cell.offset };
}

/** At most `most` rows of a draft, among them the cursor's. */
export function fieldOf(draft: Draft, placeholder: string, most: number, look: Look): Panel["field"] {
  const { rows, x, y } = layOut(draft, look);
  const top = Math.max(Math.min(y - Math.floor(most / 2), rows.length - most), 0);
  const lines = rows.slice(top, top + most).map((row) => row.map(({ glyph }) => glyph).join(""));
  const mark = top > 0 ? look.paint("dim", "… ") : look.paint("cyan", "❯ ");
  return {
    rows: hang(mark, draft.text ? lines : [look.paint("dim", placeholder)]),
    cursor: { x: MARK_WIDTH + x, y: y - top },
  };
}
