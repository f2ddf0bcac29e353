import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { firstChars, messageOf, UsageError } from "@troupe/protocol";
import { isBranchName } from "@troupe/workspace";
import * as z from "zod";
import { CycleError, inNeedsOrder } from "./needs.ts";
import type { Check, RowSpec } from "./row.ts";
import { MAX_ROWS, type Table, type TableRow } from "./table/table.ts";
import { columnsIn, fill } from "./template.ts";

const MAX_ID_CHARS = 1000;
const MAX_PROMPT_CHARS = 1_000_000;
/** Linux allows one variable or argument 128 KiB. */
const MAX_VERIFY_BYTES = 100_000;
const MAX_FAULTS = 10;

export interface PlanOptions {
  /** For rows that name none. */
  workspace: string;
  prompt?: string;
  verify?: string;
  branch?: string;
  /** Each row runs with each of these, `repeat` times. */
  models?: readonly string[];
  repeat?: number;
  /** Throws a `CellError` for a row that cannot run. */
  check(row: RowSpec): Promise<void>;
}

export class CellError extends Error {
  readonly column: string;

  constructor(column: string, problem: string) {
    super(problem);
    this.column = column;
  }
}

/** The columns that a table needs for these options. */
export const columnsFor = ({ prompt = "{{prompt}}", verify = "" }: Pick<PlanOptions, "prompt" | "verify">): string[] =>
  columnsIn(`${prompt}\n${verify}`);

/** Checks the whole table, and gives the rows to run. */
export async function planRows(table: Table, options: PlanOptions): Promise<RowSpec[]> {
  refuseMissingColumns(table, options);
  refuseSamePrompt(table, options);
  const { models = [], repeat = 1 } = options;
  if (table.rows.length * Math.max(models.length, 1) * repeat > MAX_ROWS) {
    throw new UsageError(
      `${table.name}: With each model and repeat it has over ${MAX_ROWS.toLocaleString("en")} rows.`,
    );
  }

  const specs: RowSpec[] = [];
  const places = new Map<string, string>();
  const faults: string[] = [];
  const ids = new Map(table.rows.map((row, index) => [idOf(row, index + 1), row]));
  const graph = new Map<string, RowSpec>();
  for (const [index, row] of table.rows.entries()) {
    try {
      const job = specOf(row, idOf(row, index + 1), { ...table, ids }, options);
      graph.set(job.id, job);
      for (const spec of trialsOf(job, options)) {
        const twin = places.get(spec.id);
        if (twin) throw new CellError("id", `${twin} has the id ${JSON.stringify(spec.id)} too.`);
        places.set(spec.id, row.place);
        await options.check(spec);
        specs.push(options.branch === undefined ? spec : { ...spec, branch: branchOf(options.branch, spec.id, row) });
      }
    } catch (error) {
      if (!(error instanceof CellError)) throw error;
      faults.push(`${row.place}, column "${error.column}": ${error.message}`);
    }
  }
  try {
    inNeedsOrder(graph);
  } catch (error) {
    if (!(error instanceof CycleError)) throw error;
    faults.push(`${ids.get(error.ids[0] ?? "")?.place}, column "needs": ${firstChars(error.message, 500)}`);
  }
  if (faults.length === 0) return specs;
  const more = faults.length > MAX_FAULTS ? ` ${faults.length - MAX_FAULTS} more rows have faults.` : "";
  throw new UsageError(`${table.name}: ${faults.slice(0, MAX_FAULTS).join(" ")}${more}`);
}

function refuseMissingColumns({ name, rows }: Table, options: PlanOptions): void {
  const missing = columnsFor(options).find((column) => !rows.some(({ cells }) => cells.has(column)));
  if (missing === undefined) return;
  const columns = [...(rows[0]?.cells.keys() ?? [])]
    .slice(0, 20)
    .map((column) => JSON.stringify(firstChars(column, 40)));
  const remedy = missing === "prompt" ? ' Add one, or give a template with --prompt "… {{column}} …".' : "";
  throw new UsageError(`${name}: It has no column "${missing}", only ${columns.join(", ") || "none"}.${remedy}`);
}

/** A mistyped placeholder, such as `{file}`, would have the same task paid for once a row. */
function refuseSamePrompt({ name, rows }: Table, { prompt }: PlanOptions): void {
  if (prompt === undefined || rows.length < 2 || columnsIn(prompt).length > 0) return;
  if (rows.some(({ cells }) => ["workspace", "mode", "model"].some((column) => cells.get(column)))) return;
  const example = firstChars([...(rows[0]?.cells.keys() ?? [])].at(-1) ?? "column", 40);
  throw new UsageError(
    `${name}: Every row would do the same, as --prompt names no column. Write one as {{${example}}}.`,
  );
}

const idOf = ({ cells }: TableRow, number: number): string => cells.get("id")?.trim() || String(number);

type RowsById = ReadonlyMap<string, TableRow>;

function specOf({ cells }: TableRow, id: string, { folder, ids }: Table & { ids: RowsById }, options: PlanOptions) {
  const { prompt: template = "{{prompt}}" } = options;
  function cell(column: string): string {
    const text = cells.get(column);
    if (text === undefined) throw new CellError(column, "The row has no such cell.");
    if (text.includes("\0")) throw new CellError(column, "It holds a NUL character.");
    return text;
  }
  const setting = (column: string) => (cells.has(column) && cell(column).trim()) || undefined;
  // In a table of cars, `{{model}}` is no language model.
  const unlessData = (column: string) => (columnsIn(template).includes(column) ? undefined : setting(column));

  if (id.includes("\0")) throw new CellError("id", "It holds a NUL character.");
  if (id.length > MAX_ID_CHARS) throw new CellError("id", `It has over ${MAX_ID_CHARS} characters.`);
  const [workspace, command = options.verify] = [setting("workspace"), setting("verify")];
  return {
    id,
    prompt: promptOf(template, cell),
    workspace: workspace === undefined ? options.workspace : realFolder(resolve(folder, workspace)),
    mode: unlessData("mode"),
    model: unlessData("model"),
    verify: command === undefined ? undefined : checkOf(command, cell),
    needs: needsOf(unlessData("needs") ?? "", ids),
  } satisfies RowSpec;
}

const IdList = z.array(z.union([z.string().trim(), z.number().transform(String)]));

/** A list reaches its cell as JSON. Otherwise commas part the ids, and so do spaces that are not within one. */
function needsOf(text: string, ids: RowsById): string[] | undefined {
  const split = (part: string, separator: RegExp) => (ids.has(part) ? [part] : part.split(separator));
  const names = listIn(text) ?? split(text, /\s*,\s*/).flatMap((part) => split(part, /\s+/));
  const needs = [...new Set(names.filter(Boolean))];
  const unknown = needs.find((id) => !ids.has(id));
  if (unknown) throw new CellError("needs", `No row has the id ${JSON.stringify(firstChars(unknown, 100))}.`);
  return needs.length > 0 ? needs : undefined;
}

function listIn(text: string): string[] | undefined {
  try {
    return IdList.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function promptOf(template: string, cell: (column: string) => string): string {
  const columns = columnsIn(template);
  const [column = "prompt"] = columns;
  if (columns.length > 0 && columns.every((name) => cell(name).trim() === "")) {
    throw new CellError(column, "It is empty.");
  }
  const prompt = fill(template, cell).trim();
  if (prompt.length > MAX_PROMPT_CHARS) throw new CellError(column, "The prompt has over a million characters.");
  return prompt;
}

/** `{{id}}` is the row's id, also if the table has no such column or the row is one try of several. */
function branchOf(template: string, id: string, { cells }: TableRow): string {
  const cell = (column: string) => (column === "id" ? id : cells.get(column)?.trim());
  const columns = columnsIn(template);
  const empty = columns.find((column) => !cell(column));
  if (empty !== undefined) throw new CellError(empty, "--branch needs it, and the row has no such cell.");
  const name = fill(template, (column) => cell(column) ?? "");
  if (isBranchName(name)) return name;
  const problem = `${JSON.stringify(firstChars(name, 100))} is not a valid name for a branch.`;
  if (!isBranchName(fill(template, () => "x"))) throw new UsageError(problem);
  throw new CellError(columns.find((column) => !isBranchName(cell(column) ?? "")) ?? columns[0] ?? "id", problem);
}

function checkOf(command: string, cell: (column: string) => string): Check {
  const cells = columnsIn(command).map((column): [string, string] => [column, cell(column)]);
  for (const [column, text] of [["verify", command] as const, ...cells]) {
    if (Buffer.byteLength(text) > MAX_VERIFY_BYTES)
      throw new CellError(column, "Over 100 kB is too long for a command.");
  }
  return { command, cells };
}

function realFolder(path: string): string {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  } catch (error) {
    throw new CellError("workspace", `${messageOf(error)}.`);
  }
  throw new CellError("workspace", `There is no folder ${path}.`);
}

function trialsOf(spec: RowSpec, { models, repeat = 1 }: PlanOptions): RowSpec[] {
  if (models && spec.model) throw new CellError("model", "A row cannot name a model when several are compared.");
  // Each try builds on the same try at the rows that it needs.
  const suffixed = (row: RowSpec, suffix: string): RowSpec => ({
    ...row,
    id: row.id + suffix,
    needs: row.needs?.map((id) => id + suffix),
  });
  const byModel = models?.map((model) => ({ ...suffixed(spec, `@${model}`), model })) ?? [spec];
  if (repeat === 1) return byModel;
  return Array.from({ length: repeat }, (_, n) => byModel.map((row) => suffixed(row, `#${n + 1}`))).flat();
}

/** The id of the table's row that this is one try at, in a batch that has several. */
export function jobOf({ id, model }: Pick<RowSpec, "id" | "model">): string {
  const once = id.replace(/#\d+$/, "");
  return once.endsWith(`@${model}`) ? once.slice(0, -`@${model}`.length) : once;
}
