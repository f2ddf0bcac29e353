// Tells a model at once that its edit has broken a file, which it would otherwise learn turns later, or never.
import { clip, messageOf } from "@troupe/protocol";
import type { Node, Parser } from "web-tree-sitter";
import { grammarOf } from "../grammars.ts";
import type { FileChange } from "../tool.ts";
import { TextFile } from "./text-file.ts";

const MAX_CHECKED_BYTES = 500_000;
const PARSE_MS = 1000;
const MAX_PROBLEMS_SHOWN = 5;
const MAX_QUOTED_CHARS = 160;

/** These are read by tools that allow comments and trailing commas. */
const LENIENT_JSON = /(^|\/)(\.vscode\/|\.?devcontainer|[jt]sconfig[^/]*$|\.eslintrc|\.babelrc|deno\.json$)/;

/** These fail on much sound code, such as macros. So they judge only a file that they understood before. */
const INCOMPLETE_GRAMMARS = ["cpp", "css"];

interface Problem {
  /** Such as `missing ")"`. */
  kind: string;
  /** Counted from 1. */
  lines: [first: number, last: number];
  /** The text of its first line, by which it is known again after lines have moved. */
  source: string;
}

/** A note for each file that has a syntax error which it did not have before the change. */
export async function syntaxNotes(changes: readonly FileChange[]): Promise<string[]> {
  const notes: string[] = [];
  for (const { place, before, after, movedFrom } of changes) {
    if (!after || after.length > MAX_CHECKED_BYTES) continue;
    const original = before ?? changes.find((other) => other.place.absolute === movedFrom?.absolute)?.before;
    const [old, text] = [original, after].map((bytes) => (bytes && TextFile.from(bytes, place.encoding)?.text) ?? "");
    const faults = text && text !== old ? await newFaults(place.path, old ?? "", text) : [];
    if (faults.length === 0) continue;
    const list = faults.slice(0, MAX_PROBLEMS_SHOWN).map((fault) => `- ${fault}`);
    notes.push([`${place.path} is saved, but now seems to have a syntax error:`, ...list].join("\n"));
  }
  return notes;
}

async function newFaults(path: string, old: string, text: string): Promise<string[]> {
  if (/\.json$/i.test(path))
    return LENIENT_JSON.test(path) || (old && jsonFaults(old).length > 0) ? [] : jsonFaults(text);
  const grammar = grammarOf(path);
  if (!grammar) return [];
  const parser = await parserOf(grammar);
  const found = problemsIn(parser, text);
  const earlier = found?.length ? problemsIn(parser, old) : undefined;
  if (!found || !earlier || (INCOMPLETE_GRAMMARS.includes(grammar) && (!old || earlier.length > 0))) return [];
  return without(found, earlier).map(describe);
}

function jsonFaults(text: string): string[] {
  try {
    JSON.parse(text);
    return [];
  } catch (error) {
    return [messageOf(error).replace(/\s+/g, " ")];
  }
}

const parsers = new Map<string, Promise<Parser>>();

function parserOf(grammar: string): Promise<Parser> {
  const parser = parsers.get(grammar) ?? import("../tree-sitter.ts").then(({ parserFor }) => parserFor(grammar));
  parsers.set(grammar, parser);
  return parser;
}

/** `undefined` if the text takes too long to parse. */
function problemsIn(parser: Parser, text: string): Problem[] | undefined {
  const deadline = performance.now() + PARSE_MS;
  // Some grammars want a line break after the last statement.
  const tree = parser.parse(`${text}\n`, null, { progressCallback: () => performance.now() > deadline });
  parser.reset();
  if (!tree) return undefined;
  const lines = text.trimEnd().split("\n");
  const lineOf = ({ row }: { row: number }) => Math.min(row + 1, lines.length);
  try {
    return faultyNodes(tree.rootNode).map(({ isMissing, isNamed, type, startPosition, endPosition }) => ({
      kind: isMissing ? `missing ${isNamed ? type : `"${type}"`}` : "cannot be parsed",
      lines: [lineOf(startPosition), lineOf(endPosition)],
      source: lines[lineOf(startPosition) - 1]?.trim() ?? "",
    }));
  } finally {
    tree.delete();
  }
}

/** The innermost ones, which are nearest to the cause. */
function faultyNodes(node: Node): Node[] {
  const inner = node.children.filter((child) => child.hasError || child.isError).flatMap(faultyNodes);
  return inner.length === 0 && (node.isError || node.isMissing) ? [node] : inner;
}

/** A grammar does not know all of its language, so sound files have problems too. One on a changed line is the same one. */
function without(found: readonly Problem[], earlier: readonly Problem[]): Problem[] {
  const unmatched = new Set(earlier);
  const isOld = (problem: Problem, { anywhere }: { anywhere: boolean }) =>
    [...unmatched].some(
      (old) => old.kind === problem.kind && (anywhere || old.source === problem.source) && unmatched.delete(old),
    );
  return found.filter((one) => !isOld(one, { anywhere: false })).filter((one) => !isOld(one, { anywhere: true }));
}

function describe({ kind, lines: [first, last], source }: Problem): string {
  const place = first === last ? `line ${first}` : `lines ${first}-${last}`;
  return `${place}, ${kind}: ${clip(source, MAX_QUOTED_CHARS)}`;
}
