import { UsageError } from "@troupe/protocol";
import stripComments from "strip-json-comments";
import { isMap, isNode, LineCounter, parseDocument as parseYamlDocument } from "yaml";
import type * as z from "zod";

export type KeyPath = readonly PropertyKey[];

/** A parsed JSON or YAML file that can say where each of its values is. */
export interface Document {
  data: unknown;
  /** `file:line` of the value, or of the nearest one around it. */
  placeOf(path: KeyPath): string;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Undoes what word processors and web pages do to pasted text. */
export const straighten = (text: string): string =>
  text
    .replace(/[\u200B-\u200D\uFEFF]/g, "")
    .replace(/[\u00A0\u202F]/g, " ")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-");

/** Reads JSON, with comments and trailing commas, or YAML. A syntax error is a `UsageError` that names the line. */
export function parseDocument(file: string, saved: string): Document {
  const text = withoutFence(saved);
  const asWritten = parse(text);
  // Straightening changes prose too, so it is only for a file that makes no sense as written.
  const pasted = "error" in asWritten || hasPastedKey(asWritten.data);
  const straightened = pasted ? parse(straighten(text)) : asWritten;
  const parsed = "error" in straightened ? asWritten : straightened;
  if ("error" in parsed) throw new UsageError(`${file}:${parsed.line}: ${parsed.error}`);
  return {
    data: withoutNulls(parsed.data) ?? {},
    placeOf: (path) => `${file}:${lineOf(parsed.source, path)}`,
  };
}

/** Reads a file's text by a schema. What is wrong with it is a `UsageError` that names the line. */
export function parseAs<Data>(schema: z.ZodType<Data>, file: string, text = ""): { document: Document; data: Data } {
  const document = parseDocument(file, text);
  const { data, error } = schema.safeParse(document.data);
  if (error) throw new UsageError(describeError(document, error));
  return { document, data };
}

/** Text copied from a chat often brings its Markdown fence along. The lines keep their numbers. */
const withoutFence = (text: string): string => text.replace(/^(\s*)```\w*(\n.*\n)```\s*$/s, "$1$2");

/** The first thing wrong with the value at `path`, as `file:line: key: problem`. */
export function describeError(document: Document, error: z.ZodError, path: KeyPath = []): string {
  const issue = innermost(error.issues);
  const key = issue.path.length > 0 ? `${issue.path.join(".")}: ` : "";
  return `${document.placeOf([...path, ...issue.path])}: ${key}${issue.message.replace(/^Invalid input: /, "")}`;
}

/** Of a union's branches, the one that got furthest into the value is the one that was meant. */
function innermost([issue]: readonly z.core.$ZodIssue[]): { path: KeyPath; message: string } {
  if (issue?.code !== "invalid_union") return issue ?? { path: [], message: "not valid" };
  const [meant] = issue.errors.map(innermost).sort((a, b) => b.path.length - a.path.length);
  return meant ? { path: [...issue.path, ...meant.path], message: meant.message } : issue;
}

type Parsed = { data: unknown; source: string } | { error: string; line: number };

function parse(text: string): Parsed {
  const json = stripComments(text, { trailingCommas: true });
  try {
    return { data: JSON.parse(json), source: json };
  } catch {
    // Nearly JSON is often valid YAML, and YAML's errors name a line.
    return parseYaml(/^\s*($|[[{]\s*["[\]{}])/.test(json) ? json : text);
  }
}

function parseYaml(text: string): Parsed {
  const source = text.replace(/^[ \u00A0]+/gm, (indent) => " ".repeat(indent.length));
  const { document, lineAt } = yamlOf(source);
  const [error] = document.errors;
  // The commonest slip in a description, and the parser's own words do not say what to do.
  const hint = error?.code === "BLOCK_AS_IMPLICIT_KEY" ? '; put a value that holds ": " in quotes' : "";
  if (error) return { error: error.message + hint, line: lineAt(error.pos[0]) };
  try {
    // The round trip refuses an alias that contains itself.
    return { data: JSON.parse(JSON.stringify(document.toJS())), source };
  } catch {
    return { error: "an alias (*name) is undefined, circular or used too often", line: 1 };
  }
}

function yamlOf(source: string) {
  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  return { document: parseYamlDocument(source, options), lineAt };
}

function lineOf(source: string, path: KeyPath): number {
  const { document, lineAt } = yamlOf(source);
  for (let depth = path.length; depth > 0; depth--) {
    const parent = document.getIn(path.slice(0, depth - 1), true);
    const node = isMap(parent)
      ? parent.items.findLast(({ key }) => String(key) === String(path[depth - 1]))?.key
      : document.getIn(path.slice(0, depth), true);
    if (isNode(node) && node.range) return lineAt(node.range[0]);
  }
  return 1;
}

const hasPastedKey = (value: unknown): boolean =>
  typeof value === "object" &&
  value !== null &&
  Object.entries(value).some(([key, inner]) => straighten(key) !== key || hasPastedKey(inner));

/** A key with nothing after it says nothing. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner !== null);
  return Object.fromEntries(entries.map(([key, inner]) => [key, withoutNulls(inner)]));
}
