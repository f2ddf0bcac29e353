import { categoryOf, type Row } from "../row.ts";
import type { BatchSummary } from "../summary.ts";
import { markup } from "./markup.ts";
import { problemOf, verdictOf } from "./words.ts";

const seconds = (ms: number): string => (ms / 1000).toFixed(3);

export async function* junit({ id, counts, meanMs }: BatchSummary, rows: AsyncIterable<Row>): AsyncGenerator<string> {
  const time = seconds((meanMs ?? 0) * (counts.succeeded + counts.failed));
  const totals = markup`name="${id}" tests="${counts.total}" failures="${counts.failed + counts.conflict}" errors="0"`;
  yield markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${totals} time="${time}">
  <testsuite ${totals} skipped="${counts.waiting + counts.running + counts.blocked}" time="${time}">\n`.text;
  for await (const row of rows) {
    const classname = row.model ? `${id}.${row.model}` : id;
    const output = row.result && markup`<system-out>${row.result}</system-out>`;
    const attributes = markup`name="${row.id}" classname="${classname}" time="${seconds(row.durationMs)}"`;
    yield markup`    <testcase ${attributes}>${outcomeOf(row)}${output}</testcase>\n`.text;
  }
  yield "  </testsuite>\n</testsuites>\n";
}

function outcomeOf(row: Row) {
  const category = categoryOf(row);
  if (category === "failed" || row.merge === "conflict") {
    return markup`<failure message="${verdictOf(row)}">${problemOf(row)}</failure>`;
  }
  return category !== "succeeded" && markup`<skipped message="${verdictOf(row)}"/>`;
}
