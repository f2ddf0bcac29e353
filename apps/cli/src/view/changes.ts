import type { Diff } from "@troupe/runtime";
import { readablePatch } from "@troupe/view";
import type { Paint, Style } from "../output.ts";
import { count, oneLine, table } from "./text.ts";

type Files = Diff["files"];

const LINE_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", "\\": "dim" };

export function lineCounts(files: Files, paint: Paint): string {
  if (files.every(({ lines }) => lines === null)) return paint("dim", "binary");
  const sum = (side: "added" | "removed") => files.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
  return `${paint("green", `+${sum("added")}`)} ${paint("red", `-${sum("removed")}`)}`;
}

export const totals = (files: Files, paint: Paint): string =>
  `${count(files.length, "file")} ${lineCounts(files, paint)}`;

export const fileLines = (files: Files, paint: Paint): string[] =>
  table(files.map((file) => [paint("dim", file.status), oneLine(file.path), lineCounts([file], paint)]));

export const patchLines = (patch: string, paint: Paint): string[] =>
  readablePatch(patch).flatMap((file) => {
    const lines = file.replace(/\n$/, "").split("\n");
    const body = lines.findIndex((line) => line.startsWith("@@"));
    return lines.map((line, at) => {
      const style = body < 0 || at < body ? "bold" : LINE_STYLES[line.charAt(0)];
      return style ? paint(style, line) : line;
    });
  });
