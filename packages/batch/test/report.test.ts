import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { writeReports } from "../src/report/write.ts";
import { summariseBatch } from "../src/summary.ts";
import { CONFIG, rowOf } from "./contract.ts";

it("writes what rows and models said as text, and no path from a cell", async () => {
  const text = '../<b>&"\u0007\u001b[31m';
  const changes = { files: 1, added: 1, removed: 0 };
  const rows = [
    rowOf(text, { status: "completed", verified: false, verifyOutput: text, prompt: text, result: text, changes }),
    rowOf("later"),
  ];
  const tally = { [`total ${text}`]: 2, [`failed ${text}`]: 1, [`waiting ${text}`]: 1 };
  const head = { createdAt: 0, bases: {}, config: { ...CONFIG, source: text }, error: text };
  const out = scratchDir();
  const summary = summariseBatch("b", head, tally, { live: false });
  await writeReports(out, { summary, rows, patchOf: async () => Buffer.from(`+${text}\n`) });

  const read = (name) => readFileSync(join(out, name), "utf8");
  const files = ["junit.xml", "patches", "patches/b-1-x.patch", "report.html", "results.jsonl"];
  expect(readdirSync(out, { recursive: true }).sort()).toEqual(files);
  expect(read("results.jsonl").trim().split("\n").map(JSON.parse)).toMatchObject([
    { id: text, status: "completed", verified: false, patch: "patches/b-1-x.patch" },
    { id: "later", status: "pending", verified: null, patch: null },
  ]);
  const escaped = "../&#60;b&#62;&#38;&#34;";
  expect(read("junit.xml")).toContain('tests="2" failures="1" errors="0" skipped="1"');
  expect(read("junit.xml")).toContain(`<failure message="failed verify">${escaped}</failure>`);
  expect(read("report.html")).toContain(`<span class="added">+${escaped}\n</span>`);
  for (const name of ["junit.xml", "report.html"]) expect(read(name)).not.toMatch(/<b>&|[^\P{Cc}\n]/u);
});
