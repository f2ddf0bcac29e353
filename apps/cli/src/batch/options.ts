import type { BatchOptions, BatchRunOptions } from "@troupe/runtime";
import { type Command, Option } from "commander";
import { type FormatFlags, redisOption } from "../options.ts";
import { nonEmpty, positiveNumber, repeated, rootId, wholeNumber } from "../parsers.ts";
import { publishOptions } from "../run/branch-options.ts";
import { addRunOptions } from "../run/options.ts";
import { type ResultFlags, readSchema, schemaOption } from "../run/result.ts";

export type SiteFlags = FormatFlags & { redis?: string };
export type RetryFlags = Omit<BatchRunOptions, "batchMaxCostUsd"> & SiteFlags & { batchMaxCost?: number };
export type StartFlags = RetryFlags & ResultFlags & Pick<BatchOptions, "id" | "glob" | "prompt" | "branch" | "repeat">;

const option = <Value>(flags: string, help: string, parse?: (text: string, earlier: Value) => Value): Option =>
  parse ? new Option(flags, help).argParser(parse) : new Option(flags, help);

function addGroup(command: Command, heading: string, options: Option[]): Command {
  for (const one of options) command.addOption(one.helpGroup(heading));
  return command;
}

export const addRowOptions = (command: Command): Command =>
  addGroup(command, "Rows:", [
    option("--id <id>", "the batch's id; run it again to go on with it (default: generated)", rootId),
    option("--glob <pattern>", "in place of a table: a row for each file, as {{file}} (repeatable)", repeated),
    option("--prompt <template>", "each row's prompt, with {{column}} for its cells", nonEmpty),
    option("--verify <command>", "decides whether a row has succeeded; {{column}} is one word", nonEmpty),
    schemaOption("each row's"),
    option(
      "--branch <template>",
      "work on HEAD, and put each successful row on this branch, such as fix/{{id}}",
      nonEmpty,
    ),
    option("--repeat <n>", "run each row this often, with each of --model a,b", wholeNumber(1)),
    option("--dry-run", "check the table and print its rows"),
  ]);

export const addChoiceOptions = (command: Command): Command =>
  addGroup(command, "Rows:", [
    option("--only <ids>", "only these rows, such as a,b (repeatable)", repeated),
    option("--except <ids>", "all rows but these (repeatable)", repeated),
  ]);

/** A command that always `applies` has no use for `--apply` or `--detach`. */
export const addBatchOptions = (command: Command, { applies = false } = {}): Command =>
  addRunOptions(
    addGroup(command, "Batch:", [
      option("--concurrency <n>", "rows at once, across all workers (default: 4)", wholeNumber(1)),
      option("--attempts <n>", "tries at passing --verify, whose output goes back to the task", wholeNumber(1)),
      option("--requests-per-minute <n>", "model requests, across all rows", positiveNumber),
      option("--batch-max-cost <usd>", "US dollars for all rows; the limits below are for each", positiveNumber),
      option("--out <dir>", "folder for results.jsonl, patches, report.html and junit.xml", nonEmpty),
      ...(!applies ? [option("--apply", "merge the successful rows into the workspace")] : []),
      ...(applies ? [] : publishOptions()),
      redisOption("have the workers of this Redis run the rows"),
      ...(!applies ? [option("--detach", "with --redis: return once the workers have the rows")] : []),
    ]),
    // A row's work is always held until it is applied.
    { without: ["--review"] },
  );

export const retryOptionsOf = <Flags extends RetryFlags>({ outputFormat, redis, batchMaxCost, ...options }: Flags) => ({
  ...options,
  batchMaxCostUsd: batchMaxCost,
});

export async function startOptionsOf(
  file: string | undefined,
  { outputSchema, ...flags }: StartFlags,
): Promise<BatchOptions> {
  const schema = await readSchema(outputSchema);
  const models = flags.model?.split(",").map((model) => model.trim()) ?? [];
  return { ...retryOptionsOf(flags), file, schema, ...(models.length > 1 && { model: undefined, models }) };
}
