import { clip, firstChars, totalTokens } from "@troupe/protocol";
import { dollars, duration } from "@troupe/view";
import { categoryOf, type Row } from "../row.ts";
import type { BatchSummary } from "../summary.ts";
import { commandOf } from "../template.ts";
import { type Markup, markup } from "./markup.ts";
import { STYLE } from "./style.ts";
import { patchPathOf, problemOf, verdictOf } from "./words.ts";

/** The room for long texts is shared among the rows, so that a browser can open the report of a large batch. */
const PAGE_CHARS = 20_000_000;
const SECTION_CHARS = { least: 300, most: 30_000 };

const number = (n: number): string => n.toLocaleString("en");
const price = (usd: number | null): string => (usd === null ? "–" : dollars(usd));
const time = (ms: number | null): string => (ms ? duration(ms) : "–");
const percent = (part: number, whole: number): string => (whole > 0 ? `${Math.round((100 * part) / whole)}%` : "–");

/** One page with no script, which loads nothing. */
export async function* html<Stored extends Row>(
  summary: BatchSummary,
  rows: AsyncIterable<Stored>,
  patchOf: (row: Stored) => Promise<string>,
) {
  const room = Math.min(Math.max(PAGE_CHARS / 4 / summary.counts.total, SECTION_CHARS.least), SECTION_CHARS.most);
  yield markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Batch ${summary.id}</title>
<style>${STYLE}</style>
${overview(summary)}
${summary.models.length > 0 && modelTable(summary)}
<h2>Rows</h2>
<input type="radio" name="show" id="all" checked><label for="all">All</label>
<input type="radio" name="show" id="problems"><label for="problems">Only those that need a look</label>
<div class="card">\n`.text;
  for await (const row of rows) yield rowEntry(row, row.changes ? await patchOf(row) : "", room).text;
  yield "</div>\n</html>\n";
}

function overview({ id, status, source, createdAt, counts, usage, meanMs, error }: BatchSummary): Markup {
  const tone = status === "completed" ? "succeeded" : status === "failed" ? status : "waiting";
  const unfinished = counts.waiting + counts.running;
  const shares = Object.entries({
    succeeded: counts.succeeded,
    failed: counts.failed,
    blocked: counts.blocked,
    waiting: unfinished,
  });
  const ifAny = Object.entries({
    "Need a person": counts.blocked,
    Unfinished: unfinished,
    Merged: counts.applied,
    "In conflict": counts.conflict,
    "Changed nothing": counts.unchanged,
  });
  const figures = [
    ["Succeeded", `${number(counts.succeeded)} / ${number(counts.total)}`],
    ["Failed", number(counts.failed)],
    ...ifAny.filter(([, n]) => n > 0).map(([name, n]) => [name, number(n)]),
    ["Cost", usage.costUsd === null ? "unknown" : dollars(usage.costUsd)],
    ["Tokens", number(totalTokens(usage))],
    ["Mean time", time(meanMs)],
  ];
  return markup`<h1>Batch ${id} <span class="${tone}">${status.replace("_", " ")}</span></h1>
<p class="soft">${source} · started ${new Date(createdAt).toISOString().slice(0, 16).replace("T", " ")} UTC</p>
<div class="bar">${shares.map(([name, n]) => n > 0 && markup`<i class="${name}" style="flex: ${n}"></i>`)}</div>
<dl>${figures.map(([name, value]) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
${error && markup`<pre>${error}</pre>`}`;
}

function modelTable({ models }: BatchSummary): Markup {
  const lines = models.map(({ model, counts: { succeeded, failed }, usage, meanMs }) => {
    const ended = succeeded + failed;
    const spending = [price(usage.costUsd), number(totalTokens(usage))];
    const cells = [model, percent(succeeded, ended), `${succeeded} / ${ended}`, ...spending, time(meanMs)];
    return markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`;
  });
  const headers = ["Model", "Pass rate", "Passed", "Cost", "Tokens", "Mean time"];
  return markup`<h2>Models</h2>
<div class="card"><table><tr>${headers.map((header) => markup`<th>${header}</th>`)}</tr>${lines}</table></div>`;
}

function rowEntry(row: Row, patch: string, room: number): Markup {
  const { changes, attempts, usage } = row;
  const tone = row.merge === "conflict" ? "failed" : categoryOf(row);
  const cut = (text: string) => clip(text, room, "\n[cut short]");
  const section = (title: string, text?: string | null) => text && markup`<h3>${title}</h3><pre>${cut(text)}</pre>`;
  const size = changes
    ? markup`<span class="added">+${changes.added}</span> <span class="removed">−${changes.removed}</span>`
    : row.status === "completed" && "no change";
  const facts = [
    row.status !== "pending" && `troupe show ${row.taskId}`,
    row.model,
    `${usage.requests} request${usage.requests === 1 ? "" : "s"}`,
    attempts > 1 && `${attempts} attempts`,
    row.merge === "applied" && "merged",
  ];
  const path = patchPathOf(row);
  return markup`<details${tone === "succeeded" && markup` data-ok`}><summary><span class="${tone}">${verdictOf(row)}</span>
<b>${row.id}</b><span class="soft">${firstChars(row.prompt, 160)}</span><span class="soft">${size}</span>
<span class="soft">${time(row.durationMs)}</span><span class="soft">${price(usage.costUsd)}</span></summary>
<div><p class="soft">${facts.filter(Boolean).join(" · ")}</p>
${section("Problem", problemOf(row))}${section("Prompt", row.prompt)}${section("Result", row.result)}
${section("Verify", row.verify && commandOf(row.verify))}
${path && markup`<h3><a href="${path}">Patch</a></h3><pre>${cut(patch).split(/^/m).map(patchLine)}</pre>`}</div></details>\n`;
}

function patchLine(line: string): Markup | string {
  if (/^(diff |index |--- |\+\+\+ |@@)/.test(line)) return markup`<span class="soft">${line}</span>`;
  const tone = { "+": "added", "-": "removed" }[line.charAt(0)];
  return tone ? markup`<span class="${tone}">${line}</span>` : line;
}
