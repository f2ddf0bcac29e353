import { join } from "node:path";
import { categoryOf, commandOf, patchPathOf, problemOf, verdictOf } from "@troupe/batch";
import type { BatchSummary, Removal, Row, RowSpec } from "@troupe/runtime";
import type { Paint, Style, Surface } from "../output.ts";
import { age, cost, dollars, duration, statusLabel, tokens } from "../view/figures.ts";
import { clip, commandLine, count, oneLine, plain, table, withHeader } from "../view/text.ts";

const BAR_CELLS = 20;
const PROBLEM_CHARS = 160;

const MARKS: Record<ReturnType<typeof categoryOf>, [mark: string, style: Style]> = {
  succeeded: ["✓", "green"],
  failed: ["✗", "red"],
  running: ["●", "cyan"],
  blocked: ["?", "yellow"],
  waiting: ["·", "dim"],
};

function verdictLabel(row: Row, paint: Paint): string {
  const [mark, style] = MARKS[row.merge === "conflict" ? "failed" : categoryOf(row)];
  return paint(style, `${mark} ${verdictOf(row)}`);
}

const batchLabel = ({ status }: BatchSummary, paint: Paint): string =>
  status === "paused" ? paint("yellow", "■ paused") : statusLabel(status, paint);

const changesOf = ({ changes, status }: Row): string =>
  changes
    ? `${count(changes.files, "file")} +${changes.added} -${changes.removed}`
    : status === "completed"
      ? "no change"
      : "";

export function rowLine(row: Row, paint: Paint): string {
  const price = row.usage.costUsd === null ? "" : dollars(row.usage.costUsd);
  const facts = [changesOf(row), duration(row.durationMs), price, row.taskId].filter(Boolean);
  const problem = problemOf(row);
  const line = `${verdictLabel(row, paint)} ${oneLine(row.id)} ${paint("dim", `· ${facts.join(" · ")}`)}`;
  return problem ? `${line}\n  ${clip(oneLine(problem), PROBLEM_CHARS)}` : line;
}

export function progressText({ counts, usage, timeLeftMs }: BatchSummary): string {
  const left = timeLeftMs === null ? [] : [`${duration(timeLeftMs)} left`];
  const done = `${counts.succeeded + counts.failed}/${counts.total} done`;
  const blocked = counts.blocked > 0 ? [`${counts.blocked} blocked`] : [];
  return [done, `${counts.failed} failed`, ...blocked, `${counts.running} running`, cost(usage), ...left].join(" · ");
}

export function progressBar({ counts: { total, succeeded, failed } }: BatchSummary, paint: Paint): string {
  const cells = (rows: number) => Math.ceil((BAR_CELLS * rows) / Math.max(total, 1));
  const [bad, done] = [cells(failed), cells(succeeded + failed)];
  return (
    paint("green", "█".repeat(done - bad)) + paint("red", "█".repeat(bad)) + paint("dim", "░".repeat(BAR_CELLS - done))
  );
}

export const rowTable = (rows: readonly Row[], surface: Surface): string[] =>
  withHeader(
    ["ROW", "STATUS", "CHANGES", "TASK", "NOTE"],
    rows.map((row) => [
      clip(oneLine(row.id), 48),
      verdictLabel(row, surface.paint),
      changesOf(row),
      row.status === "pending" ? "" : row.taskId,
      clip(oneLine(problemOf(row) ?? row.result ?? ""), PROBLEM_CHARS),
    ]),
    surface,
  );

export function previewTable(rows: readonly RowSpec[], surface: Surface): string[] {
  const oneFolder = rows.every(({ workspace }) => workspace === rows[0]?.workspace);
  const columns = Object.entries<(row: RowSpec) => string | undefined>({
    ROW: ({ id }) => id,
    NEEDS: ({ needs }) => needs?.join(", "),
    BRANCH: ({ branch }) => branch,
    MODE: ({ mode }) => mode,
    MODEL: ({ model }) => model,
    WORKSPACE: ({ workspace }) => (oneFolder ? undefined : workspace),
    VERIFY: ({ verify }) => verify && commandOf(verify),
    PROMPT: ({ prompt }) => prompt,
  }).filter(([, cellOf]) => rows.some(cellOf));
  const cells = rows.map((row) => columns.map(([, cellOf]) => oneLine(cellOf(row) ?? "")));
  return withHeader(
    columns.map(([name]) => name),
    cells,
    surface,
  );
}

export const batchTable = (batches: readonly BatchSummary[], surface: Surface): string[] =>
  withHeader(
    ["ID", "STATUS", "SUCCEEDED", "STARTED", "COST", "SOURCE"],
    batches.map((batch) => [
      batch.id,
      batchLabel(batch, surface.paint),
      `${batch.counts.succeeded}/${batch.counts.total}`,
      age(Date.now() - batch.createdAt),
      dollars(batch.usage.costUsd),
      oneLine(batch.source),
    ]),
    surface,
  );

function modelTable({ models }: BatchSummary, paint: Paint): string[] {
  if (models.length === 0) return [];
  const lines = models.map(({ model, counts: { succeeded, failed }, usage, meanMs }) => [
    oneLine(model),
    meanMs === null
      ? ""
      : `${Math.round((100 * succeeded) / (succeeded + failed))}% (${succeeded}/${succeeded + failed})`,
    dollars(usage.costUsd),
    String(usage.requests),
    meanMs === null ? "" : duration(meanMs),
  ]);
  const [header = "", ...rest] = table([["MODEL", "PASS RATE", "COST", "REQUESTS", "MEAN TIME"], ...lines]);
  return [paint("dim", header), ...rest, ""];
}

export function summaryLines(summary: BatchSummary, paint: Paint): string[] {
  const { counts, usage, error } = summary;
  const others = Object.entries({
    failed: counts.failed,
    blocked: counts.blocked,
    running: counts.running,
    "not finished": counts.waiting,
    merged: counts.applied,
    "in conflict": counts.conflict,
    "changed nothing": counts.unchanged,
  }).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []));
  const rows = [`${counts.succeeded} of ${count(counts.total, "row")} succeeded`, ...others].join(", ");
  return [
    ...modelTable(summary, paint),
    ...(error ? [plain(error), ""] : []),
    `${batchLabel(summary, paint)} · ${rows} ${paint("dim", `· ${tokens(usage)} · ${cost(usage)}`)}`,
  ];
}

export function unmergedLines(row: Row, out: string): string[] {
  const line = (why: string) => clip(oneLine(`Not merged: row ${JSON.stringify(row.id)} ${why}`), 200);
  if (row.merge !== "conflict") return [line("changed nothing")];
  return [
    line(`conflicts in ${row.conflicts.join(", ")}`),
    ...(row.error ? [clip(`  Its task did not resolve that: ${oneLine(row.error)}`, 200)] : []),
    `  Its patch: ${plain(join(out, patchPathOf(row) ?? ""))}`,
  ];
}

export function keptLines(id: string, { unmerged, ignored }: Removal): string[] {
  const first = (names: string[]) => clip(oneLine(names.join(", ")), PROBLEM_CHARS);
  return [
    ...(unmerged.length > 0 ? [`The work of ${count(unmerged.length, "row")} was not merged: ${first(unmerged)}`] : []),
    ...(ignored.length > 0 ? [`It keeps ignored files that were not delivered: ${first(ignored)}`] : []),
    `Kept ${id}. To remove it all the same, add --force.`,
  ];
}

/** A URL with a password is not repeated. */
export const redisWords = (redis: string | undefined): string[] =>
  redis === undefined ? [] : ["--redis", redis.includes("@") ? "URL" : redis];

export function answerLine({ id, waiting }: Row, redis?: string): string[] {
  return waiting.slice(0, 1).map(({ taskId, callId, reason }) => {
    const call = waiting.length > 1 ? [callId] : [];
    const words =
      reason === "question"
        ? ["answer", taskId, "TEXT", ...call.flatMap((one) => ["--call", one])]
        : ["approve", taskId, ...call];
    return `Row ${oneLine(JSON.stringify(id))} needs you: ${commandLine(...words, ...redisWords(redis))}`;
  });
}

/** `failures` are the statuses of the rows that failed. */
export function nextStep(summary: BatchSummary, failures: ReadonlySet<Row["status"]>, redis?: string): string[] {
  const { id, status, counts, trials } = summary;
  const command = (...words: string[]) => commandLine("batch", ...words, ...redisWords(redis));
  if (status === "running") return [`Follow it with: ${command("status", id)}`];
  if (status === "over_budget") return [`Go on with a larger budget: ${command("retry", id)} --batch-max-cost USD`];
  if (counts.succeeded === counts.total) {
    if (counts.conflict > 0)
      return [`Do a conflicting row anew on the merged files: ${command("retry", id, "--apply")} --only ROW`];
    if (status !== "completed" || summary.branch || counts.applied > 0 || counts.unchanged === counts.total) return [];
    return [trials ? `Merge one try: ${command("apply", id)} --only ROW` : `Merge the rows: ${command("apply", id)}`];
  }
  return [
    `Run the rows that have not succeeded: ${command("retry", id)}`,
    ...(counts.blocked > 0 ? ["To settle what all blocked rows ask, add --yes, --allow or --on-ask decline."] : []),
    ...(failures.has("over_budget") ? ["Rows that are over budget need a larger --max-… to go on."] : []),
  ];
}
