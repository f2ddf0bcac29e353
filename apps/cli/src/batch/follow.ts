import { join } from "node:path";
import { categoryOf } from "@troupe/batch";
import type { BatchEvent, BatchRun, BatchSummary, Row } from "@troupe/runtime";
import { byTag } from "@troupe/view";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { printJson } from "../options.ts";
import { interruptibly } from "../run/signals.ts";
import { Screen } from "../view/screen.ts";
import { commandLine, oneLine, plain, table } from "../view/text.ts";
import type { SiteFlags } from "./options.ts";
import {
  answerLine,
  nextStep,
  progressBar,
  progressText,
  redisWords,
  rowLine,
  summaryLines,
  unmergedLines,
} from "./view.ts";

const PAGE_ROWS = 1000;
const MOST_NAMED = 20;
/** How often a log that is no terminal is told how far the batch is. */
const LOG_EVERY_MS = 10_000;

const DOING = {
  preparing: "storing the rows",
  dispatching: "handing out the rows",
  draining: "letting requests finish",
  stopping: "stopping",
  merging: "merging",
  setup: "running setup",
  verify: "checking the merged rows",
  shipping: "shipping to branches",
  reporting: "writing the results",
};

/** A line for each row that ends and, on a terminal, a bar below them. */
function progressOn({ stderr }: Cli, redis: string | undefined): { event(event: BatchEvent): void; close(): void } {
  let summary: BatchSummary | undefined;
  let doing: string | undefined;
  let toldOfBlocked = false;
  let loggedAt = performance.now();
  const screen = new Screen(stderr, (spinner) => [
    [spinner, summary && progressBar(summary, stderr.paint), summary && progressText(summary), doing && `(${doing})`]
      .filter(Boolean)
      .join(" "),
  ]);
  return {
    event(event) {
      if (event.type === "warning") screen.print(stderr.paint("yellow", `warning: ${plain(event.message)}`));
      if (event.type === "row.ended") screen.print(rowLine(event.row, stderr.paint));
      if (event.type === "batch.moved") doing = byTag(DOING, event);
      if (event.type === "batch.progress") {
        if (event.summary.counts.blocked > 0 && !toldOfBlocked) {
          screen.print(
            `A row needs you. See which, and how to answer: ${commandLine("batch", "status", event.summary.id, ...redisWords(redis))}`,
          );
          toldOfBlocked = true;
        }
        summary = event.summary;
      }
      if (summary && !stderr.redraws && performance.now() - loggedAt > LOG_EVERY_MS) {
        screen.print(progressText(summary));
        loggedAt = performance.now();
      }
      screen.refresh();
    },
    close: () => screen.close(),
  };
}

/** What the rows that failed or were not merged have to tell. */
async function aftermath(cli: Cli, { id, counts, out }: BatchSummary) {
  const { batches } = await cli.runtime();
  const unmerged: Row[] = [];
  const statuses = new Set<Row["status"]>();
  let left = counts.failed + counts.conflict + counts.unchanged;
  for (let offset = 0; offset < counts.total && left > 0; offset += PAGE_ROWS) {
    for (const row of (await batches.status(id, { offset, limit: PAGE_ROWS })).rows) {
      if (row.merge === "conflict" || row.merge === "unchanged") unmerged.push(row);
      else if (categoryOf(row) === "failed") statuses.add(row.status);
      else continue;
      left--;
    }
  }
  const lines = unmerged
    .sort((a, b) => b.conflicts.length - a.conflicts.length)
    .slice(0, MOST_NAMED)
    .flatMap((row) => unmergedLines(row, out));
  if (unmerged.length > MOST_NAMED) lines.push(`The report names ${unmerged.length - MOST_NAMED} more.`);
  return { lines, statuses };
}

/** The commands that settle what the first few blocked rows wait for. */
export async function answerLines(cli: Cli, summary: BatchSummary, redis?: string): Promise<string[]> {
  const { id, counts, applies, pushes } = summary;
  if (counts.blocked === 0) return [];
  const { rows } = await (await cli.runtime()).batches.status(id, { category: "blocked", limit: MOST_NAMED });
  const fate = [...(applies ? ["merged"] : []), ...(pushes ? ["pushed"] : [])].join(" and ");
  const delivery = fate ? [`An answered row goes on, and is ${fate} if it succeeds.`] : [];
  return [...rows.flatMap((row) => answerLine(row, redis)), ...delivery];
}

/** Where the rows' work is. */
async function branchLines(cli: Cli, { id, counts, branch }: BatchSummary): Promise<string[]> {
  const { batches } = await cli.runtime();
  const notes = new Map<string, string>();
  for (let offset = 0; branch !== undefined && offset < counts.total; offset += PAGE_ROWS) {
    for (const { shipped } of (await batches.status(id, { offset, limit: PAGE_ROWS })).rows) {
      if (shipped) notes.set(shipped.branch, shipped.url ?? (shipped.pushed ? "pushed" : ""));
    }
  }
  if (notes.size === 0) return [];
  const named = table([...notes].slice(0, MOST_NAMED).map(([name, note]) => [`  ${oneLine(name)}`, oneLine(note)]));
  const more = notes.size > MOST_NAMED ? [`  and ${notes.size - MOST_NAMED} more, which results.jsonl names`] : [];
  return [`The work is on ${notes.size === 1 ? "this branch" : `${notes.size} branches`}:`, ...named, ...more];
}

/** Starts a batch and follows it to its end: prints it, passes signals on to it, and sets the exit code. */
export function followBatch(cli: Cli, start: () => Promise<BatchRun>, flags: SiteFlags): Promise<void> {
  const { outputFormat: format, redis } = flags;
  return interruptibly(async (interruption) => {
    const run = await start();
    const progress = format === "text" ? progressOn(cli, redis) : undefined;
    if (progress) cli.stderr.line(cli.stderr.paint("dim", `Batch ${run.id}`));
    let detached = false;
    run.events$.subscribe((event) => {
      detached ||= event.type === "batch.moved" && event.tags.includes("detached");
      if (progress) return progress.event(event);
      if (event.type === "warning") cli.warn(event.message);
      if (format === "stream-json") printJson(cli.stdout, format, event);
    });
    if (interruption.signal.aborted) run.interrupt();
    else interruption.signal.addEventListener("abort", () => run.interrupt());

    const summary = await run.result;
    progress?.close();
    const succeeded = detached || summary.status === "completed";
    cli.exitCode = succeeded ? EXIT_CODES.completed : (interruption.exitCode ?? EXIT_CODES.failed);
    if (!progress) return printJson(cli.stdout, format, format === "json" ? summary : { type: "result", ...summary });
    const { lines, statuses } = await aftermath(cli, summary);
    cli.stdout.lines([
      ...(await branchLines(cli, summary)),
      ...lines,
      ...summaryLines(summary, cli.stdout.paint),
      ...(detached ? [] : [`Report: ${plain(join(summary.out, "report.html"))}`]),
      ...(await answerLines(cli, summary, redis)),
      ...nextStep(summary, statuses, redis),
    ]);
  });
}
