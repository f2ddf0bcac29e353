import { hostname } from "node:os";
import { join, resolve } from "node:path";
import type { RunOptions } from "@troupe/engine";
import { parsed, ResultSchema, RunOptionsSchema } from "@troupe/engine";
import { RootId, UsageError } from "@troupe/protocol";
import * as z from "zod";
import type { ApplyOptions, BatchOptions, BatchRunOptions, RowChoice } from "./api.ts";
import type { BatchConfig } from "./record.ts";
import { RowCategory } from "./row.ts";
import { columnsIn } from "./template.ts";

const count = z.int().positive();
const text = z.string().regex(/\S/, "it is empty");

const Retry = RunOptionsSchema.omit({ interactive: true, images: true, review: true })
  .extend({
    concurrency: count.max(1000),
    attempts: count,
    requestsPerMinute: z.number().positive(),
    batchMaxCostUsd: z.number().positive(),
    out: text,
    apply: z.boolean(),
    push: z.boolean(),
    pr: z.boolean(),
    detach: z.boolean(),
  })
  .partial();

const Start = Retry.extend({
  id: RootId,
  file: text,
  glob: z.array(text).min(1),
  prompt: text,
  verify: text,
  branch: text,
  schema: ResultSchema,
  models: z.array(text).min(1),
  repeat: count,
}).partial();

const Choice = z.strictObject({ only: z.array(text).min(1), except: z.array(text) }).partial();
const Apply = Retry.omit({ apply: true, push: true, pr: true, detach: true }).extend(Choice.shape);

const Page = z.strictObject({
  offset: z.int().nonnegative().default(0),
  limit: z.int().nonnegative().default(100),
  ...z.object({ category: RowCategory, search: z.string(), id: z.string(), triesAt: z.string() }).partial().shape,
});

export const parsePage = (page: unknown) => parsed(Page, page);
export const parseChoice = (choice: RowChoice): RowChoice => parsed(Choice, choice);
export const parseApply = (options: ApplyOptions): ApplyOptions => parsed(Apply, options);
export const parseRetry = (options: BatchRunOptions & RowChoice): BatchRunOptions & RowChoice =>
  parsed(Retry.extend(Choice.shape), options);
export const runOptionsOf = ({ run }: BatchConfig): RunOptions => parsed(RunOptionsSchema, run);

export function parseBatch(input: BatchOptions): BatchOptions {
  const options = parsed(Start, input);
  const { file, glob, models = [] } = options;
  if ((file === undefined) === (glob === undefined)) {
    throw new UsageError("Give either a table's file, or --glob with its pattern in quotes.");
  }
  refuseApplyingTrials({ apply: options.apply, trials: hasTrials(options) });
  if (options.branch !== undefined && options.detach) {
    throw new UsageError("--branch cannot go with --detach, because the branches are made on this machine.");
  }
  if (options.branch !== undefined && hasTrials(options) && !columnsIn(options.branch).includes("id")) {
    throw new UsageError("Several tries at the same row need a branch each. Put {{id}} into --branch.");
  }
  if (new Set(models).size < models.length) throw new UsageError("A model is named twice. Use --repeat for that.");
  return options;
}

export const hasTrials = ({ models = [], repeat = 1 }: BatchOptions): boolean => models.length > 1 || repeat > 1;

export function refuseApplyingTrials({ apply, trials }: Partial<BatchConfig>): void {
  if (!apply || !trials) return;
  throw new UsageError(
    "--apply cannot merge several tries at the same row. Pick one with: troupe batch apply ID --only ROW",
  );
}

export const defaultConfig = (home: string, id: string, source: string): BatchConfig => ({
  ...{ source, host: hostname(), out: join(home, "batches", id) },
  ...{ apply: false, concurrency: 4, attempts: 1, run: {} },
});

const given = <Options extends object>(options: Options): Partial<Options> =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Partial<Options>;

export function overrideConfig(below: BatchConfig, options: BatchRunOptions): BatchConfig {
  const { concurrency, attempts, requestsPerMinute, batchMaxCostUsd, out, apply, push, pr, detach, workspace, ...run } =
    options;
  const own = { concurrency, attempts, requestsPerMinute, batchMaxCostUsd, apply, push, pr, out: out && resolve(out) };
  const denyCommands = [...new Set([...(runOptionsOf(below).denyCommands ?? []), ...(run.denyCommands ?? [])])];
  return { ...below, ...given(own), run: { ...below.run, ...given(run), denyCommands } };
}
