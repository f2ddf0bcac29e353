import { join } from "node:path";
import { scratchDir, scratchRepo } from "@troupe/testkit";
import { expect, it } from "vitest";
import { columnsFor, planRows } from "../src/plan.ts";
import { readTable } from "../src/table/file.ts";
import { globFiles } from "../src/table/glob.ts";

async function loadRows(name, content, options = {}) {
  const table = await readTable(join(scratchDir({ [name]: content, "sub/a.txt": "" }), name), columnsFor(options));
  return planRows(table, { workspace: "/here", check: async () => {}, ...options });
}

const CLEAN = 'id,name,zip\n007,"Zoë, Jr.",1.10\nb,no,01\n';

it.each([
  ["clean.csv", CLEAN],
  ["joined.csv", CLEAN.replace("\nb,", "\n\uFEFFID,name,zip\nb,")],
  ["notes.md", "| id | name | zip |\n| --- | :--- | ---: |\n| 007 | Zoë, Jr. | 1.10 |\n| b | no | 01 |\n"],
  ["excel.csv", "\uFEFFsep=;\r\nJobs, Q3;;\r\n;;\r\n ID ;Name;ZIP;\r\n007;Zoë, Jr.;1.10;\r\n;;\r\nb;no;01\r\n\r\n"],
  ["unicode.txt", Buffer.from("\uFEFFid\tname\tzip\r007\tZoë, Jr.\t1.10\rb\tno\t01", "utf16le")],
  ["typed.csv", 'id, name, zip\n007, "Zoë, Jr.", 1.10\nb, no, 01'],
  ["pasted.csv", `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ["a.json", '{"rows": [{"ID":"007","name":"Zoë, Jr.","zip":1.10}, /* next */ {"id":"b","name":"no","zip":"01"},]}'],
  ["a.jsonl", '// two\n{"id":"007","name":"Zoë, Jr.","zip":1.10}\r\n\r\n{"id":"b","name":"no","zip":"01"}'],
  ["a.yaml", "- id: 007\n  name: Zoë, Jr.\n  zip: 1.10\n- {id: b, name: no, zip: 01}\n"],
])("reads the same text from %s", async (name, content) => {
  expect(await loadRows(name, content, { prompt: "{{ Name }} at {{zip}}" })).toMatchObject([
    { id: "007", prompt: "Zoë, Jr. at 1.10" },
    { id: "b", prompt: "no at 01" },
  ]);
});

it("keeps the empty cells of a TSV in their columns, and the commas of a single column in their cell", async () => {
  expect(await loadRows("a.tsv", "id\tmode\tprompt\n\t\tone\nx\task\ttwo\n")).toMatchObject([
    { id: "1", mode: undefined, prompt: "one" },
    { id: "x", mode: "ask", prompt: "two" },
  ]);
  const rows = await loadRows("a.csv", 'Prompt\nfirst, then; last\n"a ""b"""\n');
  expect(rows.map(({ prompt }) => prompt)).toEqual(["first, then; last", 'a "b"']);
});

it("takes a row's own settings, but not from a column that the prompt uses as data", async () => {
  const content = "model,workspace,verify\nX200,sub,make {{model}}\n{{workspace}},,\n";
  const [own, plain] = await loadRows("a.csv", content, { prompt: "Sell the {{model}}", verify: "true" });
  expect(own).toMatchObject({ model: undefined, verify: { command: "make {{model}}", cells: [["model", "X200"]] } });
  expect(own.workspace).toMatch(/troupe-test-\w+\/sub$/);
  expect(plain).toMatchObject({ prompt: "Sell the {{workspace}}", workspace: "/here", verify: { command: "true" } });
});

it("makes a trial of each row, model and repeat", async () => {
  const rows = await loadRows("a.yaml", "- one", { models: ["a", "b"], repeat: 2 });
  expect(rows.map(({ id, model }) => `${id} ${model}`)).toEqual(["1@a#1 a", "1@b#1 b", "1@a#2 a", "1@b#2 b"]);
});

it.each([
  ["a.csv", 'id,prompt\na,"two\nlines"\n\nb,\n', 'row 2 (line 5), column "prompt": It is empty.'],
  ["a.csv", "id,prompt\na,x\na,y\n", 'row 2 (line 3), column "id": row 1 (line 2) has the id "a" too.'],
  ["a.csv", "id,prompt\na,x, and y\n", "row 1 (line 2), column 3: the header has no such column."],
  ["a.csv", 'id,prompt\na,x\nb,"y\nc,z\n', "the row after line 2, column 2: a quote is never closed."],
  ["a.csv", "prompt,Prompt\nx,y\n", 'line 1: two columns are named "prompt".'],
  ["a.csv", "id,task\na,x\n", 'It has no column "prompt", only "id", "task".'],
  ["a.csv", "prompt,workspace\nx,nowhere\n", 'row 1 (line 2), column "workspace": There is no folder'],
  ["a.csv", "id,prompt\n", "It has no rows."],
  ["a.csv", Buffer.from("prompt\nZoë", "latin1"), "It is not UTF-8 text."],
  ["a.csv", `prompt\n${"x\n".repeat(100_001)}`, "It has over 100,000 rows."],
  ["a.jsonl", '{"prompt":"x"}\n{"prompt":}', "line 2, column 11: value expected."],
  ["a.json", '[\n{"prompt":"x","prompt":"y"}]', 'line 2, column 15: "prompt" is there twice.'],
  ["a.json", '[{"prompt":"x"}', "line 1, column 16: close bracket expected."],
  ["a.json", "// none yet", "line 1, column 12: value expected."],
  ["a.json", "[".repeat(100_000), "line 1, column 1: it is nested too deeply."],
  ["a.yaml", `- ${"x".repeat(16 * 2 ** 20)}`, "It is larger than 16 MB."],
  ["a.json", '[{"prompt":"x"},{"id":1},{"prompt":"\\u0000"}]', /row 2, column "prompt".*row 3, column "prompt".*NUL/],
  ["a.yaml", "- &a {prompt: *a}", "alias"],
])("names the fault in a bad %s (%#)", async (name, content, fault) => {
  const error = await loadRows(name, content).catch((error) => error);
  expect(error.name).toBe("UsageError");
  expect(error.message).toMatch(fault);
});

it("makes a row of each file that the patterns match and nothing ignores", async () => {
  const names = ["src/a b.ts", "src/deep/c.ts", "src/c.test.ts", "src/built.ts", "src/secret.ts", "other.ts"];
  const root = scratchRepo({ ...Object.fromEntries(names.map((name) => [name, ""])), ".gitignore": "built.ts" });
  const project = { root, ignore: "secret.ts" };
  expect(await globFiles(["./src/**/*.ts", "!**/*.test.ts"], project)).toEqual(["src/a b.ts", "src/deep/c.ts"]);
  expect(await globFiles([join(root, "*.ts")], project)).toEqual(["other.ts"]);
  await expect(globFiles(["*.py"], project)).rejects.toThrow("No file");
});

it("refuses a template that would give every row the same task", async () => {
  await expect(loadRows("a.csv", "file\na\nb\n", { prompt: "Port {file}" })).rejects.toThrow("Write one as {{file}}");
  expect(await loadRows("a.csv", "workspace\n.\nsub\n", { prompt: "Update the licence" })).toHaveLength(2);
});
