import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_RESULT_CHARS, messageOf, textOf } from "@troupe/protocol";
import { git, scratchDir, scratchRepo } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { expandMentions, gitStatus, type MentionSources } from "../src/index.ts";
import { open } from "./scene.ts";

async function attempt(work: () => string) {
  try {
    return { status: "ok", text: work() } as const;
  } catch (error) {
    return { status: "error", text: messageOf(error) } as const;
  }
}

async function expand(text: string, root: string, overrides: Partial<MentionSources> = {}) {
  const entries = (path: string) => readdirSync(join(root, path), { withFileTypes: true });
  const expanded = await expandMentions(text, {
    ...(await open(root)),
    mode: "code",
    read: (path) => attempt(() => readFileSync(join(root, path), "utf8")),
    list: (path) =>
      attempt(() =>
        entries(path)
          .map((one) => one.name + (one.isDirectory() ? "/" : ""))
          .join("\n"),
      ),
    terminal: async () => "LAST-OUTPUT",
    ...overrides,
  });
  return { ...expanded, text: textOf(expanded.parts) };
}

it("attaches commands first, then files and the terminal, and takes the first mode asked for", async () => {
  const root = scratchDir({
    "a.txt": "AAA",
    ".roo/commands/plain.md": "PLAIN @/a.txt",
    ".roo/commands/ship.md": "---\nmode: debug\n---\nSHIP",
  });
  const { parts, mode } = await expand("@/a.txt /plain /unknown /ship /init @terminal", root);
  expect(mode).toBe("debug");
  expect(parts.map((part) => textOf([part]))).toEqual([
    '<command name="plain">\nPLAIN @/a.txt\n</command>',
    '<command name="ship">\nSHIP\n</command>',
    expect.stringContaining("AGENTS.md"),
    '<mention of="@/a.txt">\nAAA\n</mention>',
    '<mention of="@terminal">\nLAST-OUTPUT\n</mention>',
  ]);
});

it.each(["@/src/", "@/src"])("attaches one level of the folder %s", async (mention) => {
  const { text } = await expand(mention, scratchDir({ "src/a.ts": "TOP", "src/sub/b.ts": "DEEP" }));
  expect(text).toContain('a.ts\nsub/\n\n<file path="src/a.ts">\nTOP\n</file>');
  expect(text).not.toContain("DEEP");
});

it("attaches an image as an image", async () => {
  const image = { type: "image", mediaType: "image/png", base64: "AA==" } as const;
  const read = async () => ({ status: "ok" as const, text: "A picture", images: [image] });
  expect((await expand("@/a.png", scratchDir(), { read })).parts[1]).toEqual(image);
});

it("turns each failure into a note", async () => {
  const { text, warnings } = await expand("@/none @git-changes @problems", scratchDir());
  expect(warnings.map((warning) => warning.split(" was not attached: ")[0])).toEqual([
    "@/none",
    "@git-changes",
    "@problems",
  ]);
  expect(text.match(/Not attached: .*/g)).toEqual([
    expect.stringContaining("no such file"),
    expect.stringContaining("not a git repository"),
    expect.stringContaining('no "check" command'),
  ]);
});

it("bounds each mention, and all of them together", async () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const root = scratchDir(Object.fromEntries(names.map((name) => [name, "</mention>".repeat(9000)])));
  const texts = (await expand(names.map((name) => `@/${name}`).join(" "), root)).parts.map((part) => textOf([part]));
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(MAX_RESULT_CHARS);
  expect(texts[0]).toContain("Cut short");
  expect(texts[0]?.split("</mention>")).toHaveLength(2);
  expect(texts.at(-1)).toContain("from @/d on were not attached");
});

it("runs the check command for @problems", async () => {
  const root = scratchDir({ ".troupe/config.yaml": "check: cat report; exit 3", report: "a.ts:1 wrong" });
  expect((await expand("@problems", root)).text).toContain("exited with code 3.\na.ts:1 wrong");
});

describe("git", () => {
  function changedRepo() {
    const root = scratchRepo({ ".rooignore": "*.key", "a.txt": "old\n", "my.key": "SECRET-1\n", "sub/b.txt": "old\n" });
    for (const name of ["a.txt", "sub/b.txt", "new.txt"]) writeFileSync(join(root, name), "new\n");
    writeFileSync(join(root, "my.key"), "SECRET-2\n");
    return root;
  }

  it("shows changes and commits, less what is ignored", async () => {
    const root = changedRepo();
    const { text } = await expand(`@git-changes @${git(root, "rev-parse", "--short", "HEAD").trim()} @0000000`, root);
    expect(text).toMatch(
      /## main\n M a\.txt\n M sub\/b\.txt\n\?\? new\.txt\n.*-old\n\+new.*Start.*\+old.*no such commit/s,
    );
    expect(text).not.toMatch(/SECRET|my\.key/);
  });

  it("keeps to a workspace that is part of a repository", async () => {
    const { text } = await expand("@git-changes", join(changedRepo(), "sub"));
    expect(text).toMatch(/## main\n M b\.txt\n\ndiff --git a\/b\.txt/);
    expect(text).not.toContain("a.txt");
  });

  it("reads each file's diff in its own encoding", async () => {
    const root = scratchRepo({ g: "", u: "", ".troupe/config.json": '{ "encoding": "GB2312" }' });
    writeFileSync(join(root, "g"), Buffer.from("c4e3bac30a", "hex"));
    writeFileSync(join(root, "u"), "你好\n");
    expect((await expand("@git-changes", root)).text.match(/^\+你好$/gm)).toHaveLength(2);
  });

  it("works before the first commit", async () => {
    const root = scratchDir({ "a.txt": "first\n" });
    git(root, "init", "--quiet");
    git(root, "add", "a.txt");
    expect((await expand("@git-changes", root)).text).toContain("+first");
  });

  it("starts no program that the repository names, and leaves its index alone", async () => {
    const root = changedRepo();
    writeFileSync(join(root, ".gitattributes"), "* filter=x diff=x");
    for (const key of ["core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"]) {
      git(root, "config", key, "touch ran; cat");
    }
    const index = readFileSync(join(root, ".git/index"));
    expect((await expand("@git-changes", root)).text).toContain("+new");
    expect(existsSync(join(root, "ran"))).toBe(false);
    expect(readFileSync(join(root, ".git/index"))).toEqual(index);
  });

  it("has no status outside a repository", async () => {
    const root = scratchDir();
    expect(await gitStatus(root, { env: (await open(root)).env, ignore: "" })).toBeUndefined();
  });
});
