import stringWidth from "fast-string-width";
import { padded } from "../../view/text.ts";
import { type Look, truncate } from "./look.ts";

/** The part of the screen that takes keys. Each string is one row. */
export interface Panel {
  /** It is a call for a decision. */
  urgent?: boolean;
  head: string[];
  field: { rows: string[]; cursor: { x: number; y: number } };
  foot: string[];
}

/** All that is redrawn. What is finished lies above it, in the terminal's own scrollback. */
export interface Scene {
  activity: string[];
  panel: Panel;
  status: [left: string, right: string];
}

/** Two rules, the status line, and a spare row: tmux saves a screen that is erased from its top. */
export const FIXED_ROWS = 4;

const last = (rows: string[], most: number) => (most > 0 ? rows.slice(-most) : []);

/** Rows that have scrolled out of sight cannot be redrawn, so the least important give way. */
function fitted({ activity, panel, status }: Scene, height: number): Scene {
  const room = height - FIXED_ROWS - panel.field.rows.length;
  const head = last(panel.head, room);
  const foot = panel.foot.slice(0, Math.max(room - head.length, 0));
  return { activity: last(activity, room - head.length - foot.length), panel: { ...panel, head, foot }, status };
}

/** The rows of a scene, each within the width, and where among them the cursor belongs. */
export function layOut(scene: Scene, { width, paint }: Look, height: number): Panel["field"] {
  const { activity, panel, status } = fitted(scene, height);
  const rule = panel.urgent ? paint("yellow", "━".repeat(width)) : paint("dim", "─".repeat(width));
  const room = width - stringWidth(status[1]) - 2;
  const statusLine = `${padded(truncate(`  ${status[0]}`, room), room)}  ${status[1]}`;
  const above = [...activity, rule, ...panel.head];
  const rows = [...above, ...panel.field.rows, rule, ...panel.foot, statusLine].flatMap((row) => row.split("\n"));
  const { x, y } = panel.field.cursor;
  return { rows: rows.map((row) => truncate(row, width)), cursor: { x, y: above.length + y } };
}
