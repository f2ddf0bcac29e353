import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { MAX_RESULT_CHARS } from "@troupe/protocol";
import { expect, test } from "vitest";
import { rig } from "./rig.ts";

const TEXT = "t:\n\tcafé\n";

test.each([
  ["plain", Buffer.from(TEXT)],
  ["with a BOM and CRLF", Buffer.from(`\uFEFF${TEXT.replaceAll("\n", "\r\n")}`)],
  ["in UTF-16", Buffer.from(`\uFEFF${TEXT}`, "utf16le")],
  ["in the project's encoding", Buffer.from(TEXT, "latin1")],
])("a file saved %s is read and searched alike", async (how, f) => {
  const { use } = rig({ f }, { policy: { encoding: "windows-1252" } });
  const [heading, ...lines] = (await use("read_file", { path: "f" })).text.split("\n");
  expect([heading?.includes("not UTF-8"), lines]).toEqual([how.startsWith("in "), ["1 | t:", "2 | \tcafé"]]);
  expect((await use("search_files", { regex: "^t:$" })).text).toBe("f\n1: t:\n2- \tcafé");
});

test("a long file is read in pieces that miss nothing", async () => {
  const { use } = rig({ f: `${"x".repeat(99)}\n`.repeat(1000) });
  const { text } = await use("read_file", { path: "f" });
  const next = Number(/offset (\d+)/.exec(text)?.[1]);
  expect(text.length).toBeLessThanOrEqual(MAX_RESULT_CHARS);
  expect(text).toContain(`\n${next - 1} | `);
  expect(text).not.toContain(`\n${next} | `);
});

test.each([
  ["none", /does not exist/],
  ["d", /is a folder/],
  ["d/binary", /binary/],
  ["huge", /too large/],
  ["pipe", /not a regular file/],
])("reading %s is an error that says why", async (path, text) => {
  const { use, root } = rig({ "d/binary": "a\0b", huge: "" });
  truncateSync(join(root, "huge"), 2 ** 30);
  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(await use("read_file", { path })).toEqual({ status: "error", text: expect.stringMatching(text) });
});

const TREE = {
  "pkg/.gitignore": "out/\n*.gen.ts\n",
  "pkg/out/x.ts": "hit",
  "pkg/y.gen.ts": "hit",
  "pkg/src/y.ts": "hit",
  "pkg/z.md": "hit",
  "top.ts": "hit",
  "node_modules/m.ts": "hit",
};

test.each([
  [".", null, "pkg/src/y.ts pkg/z.md top.ts"],
  [".", "*", "pkg/src/y.ts pkg/z.md top.ts"],
  [".", "*.{ts,tsx}", "pkg/src/y.ts top.ts"],
  [".", "**/*.ts", "pkg/src/y.ts top.ts"],
  [".", "pkg/**", "pkg/src/y.ts pkg/z.md"],
  [".", "!*.ts", "pkg/z.md"],
  [".", "{pkg,lib}/*.md", "pkg/z.md"],
  [".", "{pkg/src/*.ts,top.*}", "pkg/src/y.ts top.ts"],
  [".", "pkg/", "pkg/src/y.ts pkg/z.md"],
  ["pkg", "src/*.ts", "pkg/src/y.ts"],
  ["pkg/src", "*.ts", "pkg/src/y.ts"],
  ["top.ts", null, "top.ts"],
])("a search of %s for %s skips what git ignores", async (path, file_pattern, files) => {
  const { text } = await rig(TREE).use("search_files", { path, regex: "hit", file_pattern });
  expect(text.split("\n1: hit").join("").replaceAll("\n\n", " ")).toBe(files);
});

test("a search can give only names, or counts, also past the limit on lines", async () => {
  const files = { ...TREE, many: "hit hit\n".repeat(400), "odd\nname": "hit", secret: "hit" };
  const { use } = rig(files, { policy: { ignore: "secret" } });
  const search = async (args) => (await use("search_files", { regex: "hit", ...args })).text.split("\n");
  expect(await search({ output: "files" })).toEqual(["many", '"odd\\nname"', "pkg/src/y.ts", "pkg/z.md", "top.ts"]);
  expect(await search({ output: "counts", file_pattern: "{many,top.ts}" })).toEqual([
    "many: 400",
    "top.ts: 1",
    "[401 lines in 2 files.]",
  ]);
  expect(await search({ output: "counts", path: "top.ts" })).toEqual(["top.ts: 1"]);
  expect(await search({ output: "files", regex: "zzz" })).toEqual(["No matches."]);
  expect((await use("search_files", { regex: "(", output: "counts" })).status).toBe("error");
});

test("each file is counted once, in its own encoding", async () => {
  const { use } = rig({ old: Buffer.from("é\n", "latin1"), new: "é\n" }, { policy: { encoding: "windows-1252" } });
  expect((await use("search_files", { regex: "é", output: "files" })).text).toBe("new\nold");
});

test.each([
  [".", "*.ts", "pkg/src/y.ts top.ts"],
  [".", "pkg/*.{ts,md}", "pkg/z.md"],
  ["pkg", "src/**", "pkg/src/y.ts"],
  ["pkg", "*.rs", "pkg has no files that match."],
])("a listing of %s for %s finds files at any depth, but no ignored ones", async (path, file_pattern, files) => {
  const { use } = rig({ ...TREE, "hidden/h.ts": "" }, { policy: { ignore: "hidden/" } });
  expect((await use("list_files", { path, file_pattern })).text.replaceAll("\n", " ")).toBe(files);
});

test("a search takes its pattern as given, and names a bad one", async () => {
  const { use } = rig({ f: "--x R&amp;D\n" });
  expect((await use("search_files", { regex: "--x R&amp;D" })).text).toBe("f\n1: --x R&amp;D");
  expect((await use("search_files", { regex: "zzz" })).text).toBe("No matches.");
  expect(await use("search_files", { regex: "(" })).toEqual({
    status: "error",
    text: expect.stringMatching(/unclosed/),
  });
});

test("a search is bounded, and shows the part of a long line that matches", async () => {
  const { use } = rig({ many: "row\n".repeat(5000), long: `${"x".repeat(9000)}NEEDLE${"x".repeat(9000)}` });
  const { text } = await use("search_files", { regex: "row" });
  expect([text.match(/: row/g)?.length, /stopped/.test(text)]).toEqual([300, true]);
  expect((await use("search_files", { regex: "NEEDLE" })).text).toMatch(/^long\n1: …x{250}NEEDLEx{1,250}…$/);
});

test("a listing is of one level unless it is recursive", async () => {
  const { use } = rig(TREE);
  expect((await use("list_files", { path: "." })).text).toBe("a.txt\npkg/\ntop.ts");
  expect((await use("list_files", { path: "pkg", recursive: true })).text).toBe(
    "pkg/.gitignore\npkg/src/\npkg/src/y.ts\npkg/z.md",
  );
  expect((await use("list_files", { path: "a.txt" })).text).toBe("a.txt is not a folder.");
});

test.each([undefined, "windows-1252"])(
  "a search that stops has missed nothing before (encoding: %s)",
  async (encoding) => {
    const names = ["d", "d-2", "d.x"].flatMap((folder) => Array.from({ length: 60 }, (_, n) => `${folder}/${100 + n}`));
    const files = Object.fromEntries(names.map((name, n) => [name, n % 3 ? "row\nrow\n" : "row é\nrow\n"]));
    const { text } = await rig(files, { policy: { encoding } }).use("search_files", { regex: "row" });
    expect(text.match(/^d.*/gm)).toEqual(names.slice(0, 150));
    expect(text).toMatch(/stopped here/);
  },
);
