import { createWriteStream } from "node:fs";
import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Row } from "../row.ts";
import type { BatchSummary } from "../summary.ts";
import { html } from "./html.ts";
import { junit } from "./junit.ts";
import { patchPathOf, problemOf } from "./words.ts";

interface Sources<Stored extends Row> {
  summary: BatchSummary;
  /** Read once for each file. */
  rows: AsyncIterable<Stored>;
  patchOf(row: Stored): Promise<Uint8Array>;
  mask(patch: string): string;
}

/** Writes `results.jsonl`, `patches/`, `junit.xml` and `report.html`, each whole or not at all, and private. */
export async function writeReports<Stored extends Row>(out: string, sources: Sources<Stored>) {
  const { summary, rows, patchOf, mask } = sources;
  await mkdir(join(out, "patches"), { recursive: true, mode: 0o700 });
  await writeWhole(join(out, "results.jsonl"), async function* () {
    for await (const row of rows) {
      const patch = patchPathOf(row);
      if (patch)
        await writeWhole(join(out, patch), async function* () {
          yield await patchOf(row);
        });
      yield `${JSON.stringify(resultOf(row))}\n`;
    }
  });

  // In a batch that is still running, a row may have got its patch since.
  const written = (row: Row) => readFile(join(out, patchPathOf(row) ?? ""), "utf8").then(mask, () => "");
  await writeWhole(join(out, "junit.xml"), () => junit(summary, rows));
  await writeWhole(join(out, "report.html"), () => html(summary, rows, written));
}

function resultOf(row: Row) {
  const { id, taskId, status, result, output, verified, usage, model = null, attempts, durationMs, merge } = row;
  const more = { error: problemOf(row) ?? null, model, attempts, durationMs, merge };
  const { branch = null, commit = null, url = null } = row.shipped ?? {};
  return { id, taskId, status, result, output, verified, patch: patchPathOf(row), usage, ...more, branch, commit, url };
}

async function writeWhole(path: string, content: () => AsyncIterable<string | Uint8Array>): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    await pipeline(content, createWriteStream(draft, { mode: 0o600 }));
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}
