import { cpSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "@troupe/journal";
import { scratchDir } from "@troupe/testkit";
import { describe, expect, it, vi } from "vitest";
import { Chunker } from "../src/search-index/chunker.ts";
import { inProject } from "./in-project.ts";

const FILES = {
  "src/http.ts": `import { x } from "x";

/** Waits longer after each failure. */
export function retryWithBackoff(attempt: number) {
  return 2 ** attempt;
}

export function parseHTTPHeader(line: string) {
  return line.split(":");
}
`,
  "lib/billing.py": "def charge_card(amount):\n    total = amount\n    return total\n",
  "docs/guide.md": "# Guide\n\nWe sometimes retry.\n\n# 认证\n\n用户登录流程\n",
};

type Project = Awaited<ReturnType<typeof inProject>>;
const search = async ({ call }: Project, query: string, path?: string) =>
  (await call("codebase_search", { query, path })).text;
const filesOf = (text: string) => [...text.matchAll(/^File: (.*)/gm)].map((match) => match[1]);
const indexOf = ({ home }: Project) => join(home, "index", readdirSync(join(home, "index")).sort()[0] ?? "");

describe("codebase_search", () => {
  it("finds a whole definition by the words of its name, with no service", async () => {
    const project = await inProject(FILES);
    const [best] = (await search(project, "where do we retry with backoff?")).split("\n\n");
    expect(best?.split("\n")).toEqual([
      "File: src/http.ts",
      "3 | /** Waits longer after each failure. */",
      "4 | export function retryWithBackoff(attempt: number) {",
      "5 |   return 2 ** attempt;",
      "6 | }",
    ]);
    expect(await search(project, "parsing headers")).toContain("8 | export function parseHTTPHeader");
    expect(filesOf(await search(project, "chargeCard"))).toEqual(["lib/billing.py"]);
    expect(filesOf(await search(project, "登录"))).toEqual(["docs/guide.md"]);
    expect(filesOf(await search(project, "retry", "docs"))).toEqual(["docs/guide.md"]);
    expect(readdirSync(project.root).sort()).toEqual(["docs", "lib", "src"]);
  });

  it("gives as many passages as it is asked for", async () => {
    const { call } = await inProject(
      Object.fromEntries(Array.from({ length: 15 }, (_, n) => [`${n}.md`, `retry ${n}`])),
    );
    const found = async (limit?: number) => filesOf((await call("codebase_search", { query: "retry", limit })).text);
    expect([await found(2), await found(), await found(99)].map(({ length }) => length)).toEqual([2, 10, 15]);
  });

  it.each(['"', "NEAR( OR * -", "zz'; DROP TABLE files; --", "\0"])("takes %j as mere words", async (query) => {
    expect(await search(await inProject(FILES), query)).toMatch(/^Nothing fits/);
  });

  it("follows changes, and parses only what changed, also in a later run", async () => {
    const first = await inProject(FILES);
    await search(first, "retry");
    await first.close();
    const chunk = vi.spyOn(Chunker.prototype, "chunk");
    const project = await inProject({}, { root: first.root, home: first.home });
    writeFileSync(join(project.root, "lib/billing.py"), FILES["lib/billing.py"].replace("charge", "refund"));
    rmSync(join(project.root, "docs/guide.md"));
    expect(filesOf(await search(project, "refund"))).toEqual(["lib/billing.py"]);
    expect(filesOf(await search(project, "charge guide"))).toEqual([]);
    expect(chunk.mock.calls.map(([path]) => path)).toEqual(["lib/billing.py"]);
    chunk.mockRestore();
  });

  it("leaves out what is ignored, linked, secret or binary, even if it was indexed before", async () => {
    const names = ["notes/n.txt", "pkg/out/x.txt", ".env", "yarn.lock", "kept.txt"];
    const files = Object.fromEntries(names.map((name) => [name, "marker\n"]));
    const project = await inProject({ ...files, "pkg/.gitignore": "out/\n", "a.bin": "marker\0" });
    symlinkSync("notes/n.txt", join(project.root, "link.txt"));
    expect(filesOf(await search(project, "marker")).sort()).toEqual(["kept.txt", "notes/n.txt"]);
    const policy = { ...project.policy, ignore: "notes/*.txt" };
    expect(filesOf((await project.call("codebase_search", { query: "marker" }, { policy })).text)).toEqual([
      "kept.txt",
    ]);
  });

  it("answers a subtask from its own copy, and forgets a copy that is gone", async () => {
    const project = await inProject(FILES);
    const folder = { root: scratchDir({ "src/new.ts": "const zebra = 1;\n" }), originals: [project.root] };
    cpSync(project.root, folder.root, { recursive: true });
    const [inCopy, inParent] = await Promise.all([
      project.call("codebase_search", { query: "zebra", path: join(project.root, "src") }, { folder }),
      search(project, "zebra"),
    ]);
    expect([filesOf(inCopy.text), filesOf(inParent)]).toEqual([["src/new.ts"], []]);

    rmSync(folder.root, { recursive: true });
    await search(project, "zebra");
    const db = openDatabase(indexOf(project));
    expect(
      db
        .all("SELECT path FROM versions")
        .map(({ path }) => path)
        .sort(),
    ).toEqual(Object.keys(FILES).sort());
    db.close();
  });

  it("makes a damaged index again", async () => {
    const first = await inProject(FILES);
    await search(first, "retry");
    await first.close();
    const index = indexOf(first);
    rmSync(join(first.home, "index"), { recursive: true });
    cpSync(join(first.root, "src/http.ts"), index);
    const project = await inProject({}, { root: first.root, home: first.home });
    expect(filesOf(await search(project, "charge"))).toEqual(["lib/billing.py"]);
  });
});

describe("codebase_search with embeddings", () => {
  it("finds by meaning, and embeds each passage once", async () => {
    const sent: string[] = [];
    const embed = async (texts: string[]) => {
      sent.push(...texts);
      return texts.map((text) => (/payment|charge/.test(text) ? [1, 0] : [0, 1]));
    };
    const project = await inProject(FILES, { embed, embeddingModel: "m" });
    expect(filesOf(await search(project, "payment"))[0]).toBe("lib/billing.py");
    sent.length = 0;
    writeFileSync(join(project.root, "src/http.ts"), FILES["src/http.ts"].replace("split", "slice"));
    await search(project, "payment");
    expect(sent).toEqual(["payment", expect.stringContaining("line.slice")]);
  });

  it.each([
    ["fails", () => Promise.reject(new Error("no credit"))],
    ["answers with too few vectors", async () => [[1, 0]]],
  ])("goes by words, with one warning, if the endpoint %s", async (_, embed) => {
    const project = await inProject(FILES, { embed });
    await search(project, "retry");
    expect(await search(project, "charge")).toMatch(/^File: lib\/billing.py.*by words alone/s);
    expect(project.warnings).toEqual([expect.stringContaining("no embeddings")]);
  });
});

describe("chunks", () => {
  it.each([
    ["a.go", "package a\n\nfunc Fetch() {\n\tx()\n}\n"],
    ["a.rs", "use a;\n\nfn Fetch() {\n  x();\n}\n"],
    ["a.c", "#include <a.h>\n\nint *Fetch(void) {\n  x();\n}\n"],
    ["a.java", "import a.B;\n\nclass Fetch {\n  int x;\n}\n"],
    ["a.cs", "using A;\n\nclass Fetch {\n  int x;\n}\n"],
    ["a.rb", "require 'a'\n\ndef Fetch\n  x\nend\n"],
    ["a.php", "<?php\n\nfunction Fetch() {\n  x();\n}\n"],
    ["a.sh", "set -e\n\nFetch() {\n  x\n}\n"],
    ["a.jsx", "x();\n\nexport const Fetch = () => {\n  return <b />;\n};\n"],
    ["a.py", "import a\n\n@cached\ndef Fetch():\n  x()\n"],
  ])("start at a definition in %s", async (path, text) => {
    expect((await new Chunker().chunk(path, text)).at(-1)).toMatchObject({ line: 3, names: "Fetch" });
  });

  it("cut a large class at its methods, and lose no line", async () => {
    const method = (n: number) => `  m${n}() {\n${"    work();\n".repeat(n === 0 ? 120 : 5)}  }\n`;
    const text = `export class Big {\n${[0, 1, 2].map(method).join("")}}`;
    const chunks = await new Chunker().chunk("a.ts", text);
    expect(chunks.map((chunk) => chunk.text).join("\n")).toBe(text);
    expect(Math.max(...chunks.map((chunk) => chunk.text.split("\n").length))).toBeLessThanOrEqual(50);
    expect(chunks.find(({ text }) => text.startsWith("  m1"))?.names).toBe("Big m1");
  });
});
