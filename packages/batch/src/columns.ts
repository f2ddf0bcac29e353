import { firstChars, UsageError } from "@troupe/protocol";
import { distance } from "fastest-levenshtein";
import type { PlanOptions } from "./plan.ts";
import type { Table } from "./table/table.ts";
import { columnsIn } from "./template.ts";

/** The columns that mean something in every table. `prompt` does unless a template takes its place. */
const SETTINGS = ["id", "model", "mode", "workspace", "verify", "needs"];
const MAX_NAMED = 20;

/**
 * Gives a warning that names the columns which nothing uses, if there are any. Refuses one that is nearly a known
 * column, because its row would run without the check, folder or model that was meant.
 */
export function checkColumns(
  table: Table,
  options: Pick<PlanOptions, "prompt" | "verify" | "branch">,
): string | undefined {
  const { prompt = "{{prompt}}", verify = "", branch = "" } = options;
  const known = columnsIn(prompt).includes("prompt") ? ["prompt", ...SETTINGS] : SETTINGS;
  const templates = new Set([prompt, verify, branch, ...table.rows.map(({ cells }) => cells.get("verify") ?? "")]);
  const used = new Set([...known, ...[...templates].flatMap(columnsIn)]);

  const unused = new Map<string, string[]>();
  for (const { cells } of table.rows) {
    for (const column of cells.keys()) {
      if (used.has(column)) continue;
      const similar = unused.get(column) ?? known.filter((name) => resembles(column, name));
      unused.set(column, similar);
      const meant = similar.find((name) => !cells.has(name));
      if (meant === undefined) continue;
      throw new UsageError(
        `${table.name}: Nothing uses the column ${quoted(column)}. Did you mean "${meant}"? If not, rename or remove it.`,
      );
    }
  }
  if (unused.size === 0) return undefined;
  const names = [...unused.keys()].slice(0, MAX_NAMED).map(quoted).join(", ");
  const more = unused.size > MAX_NAMED ? ` and ${unused.size - MAX_NAMED} more` : "";
  return `${table.name}: Nothing uses the ${unused.size === 1 ? "column" : "columns"} ${names}${more}.`;
}

const quoted = (column: string): string => JSON.stringify(firstChars(column, 40));

const sortedLetters = (word: string): string => [...word].sort().join("");

/** The shorter a name, the more ordinary words are close to it: `code` and `note` are no misspelt `mode`. */
function resembles(column: string, name: string): boolean {
  const word = column
    .normalize("NFKC")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .replace(/(command|cmd|dir|folder|path|name)$/, "");
  if (word === name) return true;
  // Too many words are one letter from `needs`, such as `seeds` and `feeds`.
  if (name === "needs") return word === "need" || sortedLetters(word) === sortedLetters(name);
  if (name.length <= 2 || (name.length <= 4 && word[0] !== name[0])) return false;
  return distance(word, name) <= (name.length > 5 ? 2 : 1) || sortedLetters(word) === sortedLetters(name);
}
