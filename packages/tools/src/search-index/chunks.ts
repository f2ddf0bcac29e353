import { firstChars } from "@troupe/protocol";
import type { Node } from "web-tree-sitter";

const MAX_LINES = 50;
const MAX_CHARS = 2000;
const MAX_DEPTH = 40;
/** A definition this long is a chunk of its own. Shorter ones share one with their neighbours. */
const MIN_DEFINITION_LINES = 3;

const DEFINITION = /function|method|class|interface|struct|enum|trait|impl|module|namespace|type_(?:alias|spec|item)/;
const LEAD_IN = /comment|decorator|attribute/;
const HEADING = /^#{1,6} +(.*)/;

export interface Chunk {
  /** Counted from 1. */
  line: number;
  /** What it defines or lies in, outermost first. */
  names: string;
  text: string;
}

/** Where a chunk may start. It must, if it is `firm`. */
interface Cut {
  row: number;
  names: readonly string[];
  firm: boolean;
}

/** Cuts a file at its definitions or, without a syntax tree, at headings and blank lines. Every line is in one chunk. */
export function chunksOf(text: string, tree?: Node): Chunk[] {
  const lines = text.split("\n");
  const cuts = tree ? syntaxCuts(tree, [], 0) : paragraphCuts(lines);
  const chunks: Chunk[] = [];
  let open: { line: number; names: Set<string>; lines: string[] } | undefined;
  const close = () => {
    const body = open?.lines.join("\n").trimEnd();
    if (open && body) chunks.push({ line: open.line, names: [...open.names].join(" "), text: body });
    open = undefined;
  };
  for (const { row, names, firm, piece } of piecesOf(lines, cuts)) {
    if (open && (firm || !fits([...open.lines, ...piece]))) close();
    open ??= { line: row + 1, names: new Set(), lines: [] };
    open.lines.push(...piece);
    for (const name of names) open.names.add(name);
  }
  close();
  return chunks;
}

const fits = (lines: readonly string[]): boolean =>
  lines.length <= MAX_LINES && lines.reduce((sum, line) => sum + line.length, 0) <= MAX_CHARS;

/** The lines from each cut to the next, or one by one where they would not fit in a chunk. */
function piecesOf(lines: readonly string[], cuts: readonly Cut[]): (Cut & { piece: string[] })[] {
  const byRow = new Map<number, Cut>([[0, { row: 0, names: [], firm: true }]]);
  for (const cut of cuts) {
    const { names = [], firm = false } = byRow.get(cut.row) ?? {};
    byRow.set(cut.row, { row: cut.row, names: [...new Set([...names, ...cut.names])], firm: firm || cut.firm });
  }
  const ordered = [...byRow.values()].sort((a, b) => a.row - b.row);
  return ordered.flatMap((cut, index) => {
    const piece = lines.slice(cut.row, ordered[index + 1]?.row).map((line) => firstChars(line, MAX_CHARS));
    if (fits(piece)) return [{ ...cut, piece }];
    return piece.map((line, at) => ({ ...cut, row: cut.row + at, firm: cut.firm && at === 0, piece: [line] }));
  });
}

function syntaxCuts(parent: Node, outer: readonly string[], depth: number): Cut[] {
  const cuts: Cut[] = [];
  let leadInRow: number | undefined;
  let afterDefinition = false;
  for (const node of parent.namedChildren) {
    const { row } = node.startPosition;
    if (LEAD_IN.test(node.type)) {
      leadInRow ??= row;
      continue;
    }
    const height = node.endPosition.row - row + 1;
    const isLarge = height > MAX_LINES || node.endIndex - node.startIndex > MAX_CHARS;
    const name = nameOf(node, depth === 0);
    const names = name ? [...outer, name] : outer;
    const isDefinition = name !== undefined && height >= MIN_DEFINITION_LINES;
    cuts.push({ row: leadInRow ?? row, names, firm: isDefinition || afterDefinition });
    if (isLarge && height > 1 && depth < MAX_DEPTH)
      for (const cut of syntaxCuts(node, names, depth + 1)) cuts.push(cut);
    leadInRow = undefined;
    afterDefinition = isDefinition;
  }
  return cuts;
}

/** The name that a node defines, looking through `export`, decorators and C's declarators. */
function nameOf(node: Node, topLevel: boolean): string | undefined {
  const wrapped = node.childForFieldName("declaration") ?? node.childForFieldName("definition");
  if (wrapped) return nameOf(wrapped, topLevel);
  const isVariable = topLevel && /^(lexical|variable|type)_declaration$/.test(node.type);
  if (!isVariable && !DEFINITION.test(node.type)) return undefined;
  let holder = isVariable ? node.firstNamedChild : node;
  while (holder?.childForFieldName("declarator")) holder = holder.childForFieldName("declarator");
  const name = holder?.childForFieldName("name") ?? (holder === node ? node.childForFieldName("type") : holder);
  return name && name.text.length < 100 && !name.text.includes("\n") ? name.text : undefined;
}

function paragraphCuts(lines: readonly string[]): Cut[] {
  let names: string[] = [];
  return lines.flatMap((line, row) => {
    if (line.trim() === "" || lines[row - 1]?.trim()) return [];
    const heading = HEADING.exec(line)?.[1];
    if (heading) names = [firstChars(heading, 100)];
    return [{ row, names, firm: heading !== undefined }];
  });
}
