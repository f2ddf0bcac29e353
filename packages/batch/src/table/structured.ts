import { UsageError } from "@troupe/protocol";
import stripComments from "strip-json-comments";
import { parseAllDocuments } from "yaml";
import { parseJson } from "./json.ts";
import { cellsOf, refuseTooMany, type TableRow } from "./table.ts";

/** The parser takes some forty times a file's size in memory. */
const MAX_YAML_MB = 16;

export const jsonRows = (text: string): TableRow[] => numbered(itemsOf(parseJson(text, 1)));

export function jsonLinesRows(text: string): TableRow[] {
  const lines = stripComments(text)
    .split("\n")
    .flatMap((json, index) => (json.trim() ? { json, line: index + 1 } : []));
  refuseTooMany(lines.length);
  return lines.map(({ json, line }, index) => rowOf(parseJson(json, line), `row ${index + 1} (line ${line})`));
}

export function yamlRows(text: string): TableRow[] {
  if (Buffer.byteLength(text) > MAX_YAML_MB * 2 ** 20) {
    throw new UsageError(`It is larger than ${MAX_YAML_MB} MB. Split it up, or save it as JSON Lines or CSV.`);
  }
  // The failsafe schema knows only text, so 007 and `no` stay as they are.
  const documents = parseAllDocuments(text, { schema: "failsafe", customTags: ["null"], merge: true });
  const items = documents.flatMap((document) => {
    const [error] = document.errors;
    if (error) throw new UsageError(error.message.replace(/:?\n.*/s, "."));
    try {
      // The round trip refuses an alias that contains itself.
      return itemsOf(JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 1_000_000 }))));
    } catch {
      throw new UsageError("An alias (*name) is undefined, circular or used too often.");
    }
  });
  return numbered(items);
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A list, or an object whose one member is a list, as in `{ "rows": [] }`. Any other object is one row. */
function itemsOf(data: unknown): unknown[] {
  const [list, ...others] = isRecord(data) ? Object.values(data) : [data];
  return Array.isArray(list) && others.length === 0 ? list : [data];
}

function numbered(items: unknown[]): TableRow[] {
  refuseTooMany(items.length);
  return items.filter((item) => item !== null).map((item, index) => rowOf(item, `row ${index + 1}`));
}

function rowOf(item: unknown, place: string): TableRow {
  if (typeof item === "string") return { place, cells: new Map([["prompt", item]]) };
  if (!isRecord(item)) throw new UsageError(`${place}: expected an object, such as {"prompt": "…"}.`);
  const entries = Object.entries(item).map(([name, value]) => [name, textOf(value)] as const);
  return { place, cells: cellsOf(entries, place) };
}

const textOf = (value: unknown): string =>
  value === null ? "" : typeof value === "object" ? JSON.stringify(value) : String(value);
