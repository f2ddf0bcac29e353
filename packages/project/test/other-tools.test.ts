import { git } from "@troupe/testkit";
import { pathMatcher } from "@troupe/workspace";
import { describe, expect, it } from "vitest";
import { commandText, findCommand, fitRules, loadProject, matchesName, rulesForFiles } from "../src/index.ts";
import { hashOfClaims, storeTrust } from "../src/trust-store.ts";
import { type Files, load, scene } from "./scene.ts";

const each = (...names: string[]) => Object.fromEntries(names.map((name) => [name, `text of ${name}`]));
const filesOf = ({ rules }) => rules.map(({ file }) => file);
const hooks = (command: string, more = {}) => ({
  hooks: { Stop: [{ hooks: [{ type: "command", command }], ...more }] },
});

/** A repository whose workspace is its subfolder `pkg`. */
function inSubfolder(files: Files) {
  const project = scene({ "pkg/x": "", ...files });
  git(project.root, "init");
  return { ...project, load: () => loadProject({ workspace: project.path("pkg"), env: project.env }) };
}

describe("rules", () => {
  it("come from the repository's top down, with CLAUDE.md where a folder has no AGENTS.md", async () => {
    const project = await inSubfolder(each("~/.claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md", "pkg/CLAUDE.md")).load();
    expect(filesOf(project)).toEqual(["~/.claude/CLAUDE.md", "../AGENTS.md", "CLAUDE.md"]);
    expect(project.sources.filter(({ skipped }) => skipped)).toMatchObject([{ skipped: "../AGENTS.md comes first" }]);
  });

  it("of other tools load once each, and Cursor's only if they say when", async () => {
    const project = await load({
      ...each(".clinerules/a.md", ".clinerules/workflows/ship.md", ".claude/rules/deep/b.md", "GEMINI.md"),
      ".cursor/rules/on.mdc": "---\ndescription: \nglobs: *.ts\nalwaysApply: true\n---\nON",
      ".cursor/rules/copy.mdc": "---\nalwaysApply: true\n---\ntext of .clinerules/a.md",
      ".cursor/rules/manual.mdc": "---\ndescription: D\nalwaysApply: false\n---\nOFF",
    });
    expect(filesOf(project)).toEqual([".clinerules/a.md", ".claude/rules/deep/b.md", ".cursor/rules/on.mdc"]);
    expect(findCommand(project, "ship", "code")).toBeDefined();
    const skipped = project.sources.filter((source) => source.skipped).map(({ file }) => file);
    expect(skipped.sort()).toEqual([".cursor/rules/copy.mdc", ".cursor/rules/manual.mdc", "GEMINI.md"]);
    expect(project.warnings).toEqual([]);
  });

  it("for some files come with those files, but not from a dependency or from outside", async () => {
    const s = scene({
      ...each("a/AGENTS.md", "c/AGENTS.md", "node_modules/x/AGENTS.md", "~/secret"),
      "a/b/CLAUDE.md": "See @~/secret",
      ".claude/rules/ts.md": '---\npaths:\n  - "a/**/*.{ts,tsx}"\n---\nTS',
      ".cursor/rules/py.mdc": "---\nglobs: *.py, *.pyi\nalwaysApply: false\n---\nPY",
    });
    const project = await s.load(true);
    const forFiles = async (...files: string[]) =>
      filesOf({ rules: await rulesForFiles(project, s.env, "code", files) });
    expect(await forFiles("a/b/x.tsx")).toEqual(["a/AGENTS.md", "a/b/CLAUDE.md", ".claude/rules/ts.md"]);
    expect(await forFiles("node_modules/x/y.pyi", "/etc/hosts")).toEqual([".cursor/rules/py.mdc"]);
  });

  it("import files, each once, and nothing from code, from what is ignored or from outside without trust", async () => {
    const project = scene({
      "CLAUDE.md": "See @docs/a.md. Mail me@docs/c.md, @nobody, `@docs/c.md`\n```\n@docs/c.md\n```\n@.env @~/mine.md",
      "docs/a.md": "A @b.md @../CLAUDE.md",
      ...each("docs/b.md", "docs/c.md", ".env", "~/mine.md"),
      ".rooignore": ".env",
    });
    const untrusted = await project.load();
    expect(filesOf(untrusted)).toEqual([".rooignore", "CLAUDE.md", "docs/a.md", "docs/b.md"]);
    expect(untrusted.warnings).toEqual([expect.stringContaining("ignored file"), expect.stringContaining("--trust")]);
    expect(filesOf(await project.load(true))).toContain("~/mine.md");
    expect(["CLAUDE.md", "docs/a.md"].map(pathMatcher(untrusted.protect))).toEqual([true, false]);
  });

  it("are cut at a line to fit the model's window, with a warning", async () => {
    const { rules } = await load({ "AGENTS.md": "123456\n".repeat(10_000) });
    expect(fitRules(rules, 200_000)).toEqual({ rules, warnings: [] });
    expect(fitRules(rules, 8000)).toEqual({
      rules: [{ file: "AGENTS.md", text: `${"123456\n".repeat(857)}[Cut short. The rest is in the file.]` }],
      warnings: [expect.stringContaining("AGENTS.md is cut short")],
    });
  });
});

it("names what lies above the workspace and does not count", async () => {
  const { sources } = await inSubfolder(each(".claude/commands/a.md")).load();
  expect(sources).toMatchObject([{ file: expect.stringMatching(/commands$/), skipped: "it is above the workspace" }]);
});

it("shows the model no file of the user's that .rooignore links to", async () => {
  const project = scene(each("~/secret"));
  project.link(".rooignore", "~/secret");
  expect((await project.load()).rules).toEqual([]);
});

it("protects each file that it reads", async () => {
  const paths = [
    ".claude/settings.json",
    "a/CLAUDE.md",
    ".mcp.json",
    ".kilocodemodes",
    ".cursor/rules/a.mdc",
    ".roorules-ask",
  ];
  expect(paths.filter(pathMatcher((await load({})).protect))).toEqual(paths);
});

it.each([
  ["description: Use when: stuck", "Use when: stuck"],
  ["description:\u00A0Pasted: text\nmode:ask", "Pasted: text"],
  ["description: Fix issue #12", "Fix issue #12"],
  ["description: [WIP] tidy\n  the rest", "[WIP] tidy the rest"],
  ['description: "Say "hello" twice"', 'Say "hello" twice'],
  ["description: >\n  Folded: fine\nargument-hint: [a] [b]", "Folded: fine\n"],
  ["description: One: two\n<example>\nuser: hi\n</example>", "One: two"],
])("reads the front matter %j", async (fields, description) => {
  const project = await load({ ".claude/commands/a.md": `---\n${fields}\n---\nBODY` });
  expect([findCommand(project, "a", "code"), project.warnings]).toMatchObject([{ description, body: "BODY" }, []]);
});

describe("commands", () => {
  it("in subfolders go by their path, or by their name if that is the only one", async () => {
    const project = await load(each(...["git/sync", "git/new", "db/new"].map((name) => `.claude/commands/${name}.md`)));
    const found = ["git:new", "sync", "new"].map((name) => findCommand(project, name, "code")?.name);
    expect(found).toEqual(["git:new", "git:sync", undefined]);
  });

  it.each([
    ["<$ARGUMENTS>", '<a "b c" $&>'],
    ["$2, $1, $4", "b c, a, $4"],
    ["$0 $1 $ARGUMENTS[2]", "a b c $&"],
    ["$1.50 or $100: awk '{print $1}'", "$1.50 or $100: awk '{print $1}'"],
  ])("fill in %s", (body, text) => expect(commandText({ body }, 'a "b c" $&')).toBe(text));
});

it("makes modes of subagents and of Kilo Code's modes, and keeps the built-in ones", async () => {
  const mode = (name: string) => ({ customModes: [{ slug: "docs", name, roleDefinition: "R", groups: [] }] });
  const { modes } = await load({
    ".claude/agents/Code Checker.md":
      "---\ndescription: D. Examples:\\n<example>x</example>\ntools: Read, Bash(git a, b)\nmodel: haiku\n---\nROLE",
    ".claude/agents/team/debug.md": "---\nname: debug\ndisallowedTools: [Write]\n---\nROLE",
    ".claude/agents/README.md": "Our agents",
    ".kilocodemodes": mode("Kilo"),
  });
  expect(modes.filter(({ source }) => source === "project")).toMatchObject([
    { slug: "docs", name: "Kilo" },
    { slug: "code-checker", description: "D.", roleDefinition: "ROLE", groups: ["read", "command"], model: "haiku" },
    { slug: "debug-agent", groups: expect.not.arrayContaining(["edit"]) },
  ]);
});

it("reads .mcp.json with its own variables, less what is denied", async () => {
  const variables = ["KEY", "UNSET:-other"].map((name) => `\${${name}}`);
  const files = {
    ".mcp.json": { mcpServers: { a: { command: "x", args: variables }, b: { command: "x" } } },
    ".claude/settings.json": { permissions: { deny: ["mcp__b", "mcp__a__drop"] } },
  };
  const project = scene(files, { KEY: "k" });
  expect((await project.load(true)).mcpServers).toMatchObject([{ args: ["k", "other"], disabledTools: ["drop"] }]);
  expect((await project.load()).mcpServers).toEqual([]);
});

describe("deny rules", () => {
  it("count from the repository's top without trust, and no negation lifts them", async () => {
    const deny = [
      "Read(./pkg/.env)",
      "Edit(*.lock)",
      "Bash(git push:*)",
      "WebFetch",
      "Read(!x)",
      "Nap(x)",
      "Skill(init *)",
    ];
    const project = await inSubfolder({
      ".claude/settings.json": { permissions: { deny } },
      "pkg/.rooignore": "!.env",
    }).load();
    expect([pathMatcher(project.ignore)(".env"), pathMatcher(project.readOnly)("a/b.lock")]).toEqual([true, true]);
    expect(project.commands).toMatchObject([{ name: "init", userOnly: true }]);
    expect(project.settings).toEqual({ denyCommands: ["Bash(git push:*)"], disabledTools: ["web_fetch"] });
    expect(project.warnings).toEqual(["Read(!x)", "Nap(x)"].map((rule) => expect.stringContaining(rule)));
  });

  it("stop the run when their file is broken", () =>
    expect(load({ ".claude/settings.json": '{\n"permissions": {"deny": 1}}' })).rejects.toThrow(/settings\.json:2: /));
});

it("counts the paths of ask rules from the workspace", async () => {
  const ask = ["Edit(/pkg/docs/**)", "Edit(/other/**)", "Read(//etc/**)", "Bash(git push:*)"];
  const { askRules } = await inSubfolder({ ".claude/settings.json": { permissions: { ask } } }).load();
  expect(askRules).toEqual(["Edit(/docs/**)", "Read(//etc/**)", "Bash(git push:*)"]);
});

describe("hooks", () => {
  it("of the user run as they are, and the project's once it is trusted, scripts included", async () => {
    const project = scene({
      "~/.claude/settings.json": hooks("mine"),
      ".claude/settings.json": hooks('bash "$CLAUDE_PROJECT_DIR"/tools/stop.sh'),
      ".troupe/config.json": hooks("ours"),
      "tools/stop.sh": "true",
    });
    const count = async () => (await project.load()).hooks.length;
    expect(await count()).toBe(1);
    await project.trust();
    expect([await count(), pathMatcher((await project.load()).protect)("tools/stop.sh")]).toEqual([3, true]);
    project.write({ "tools/stop.sh": "false" });
    expect(await count()).toBe(1);
  });

  it("of the user cannot be switched off by a project", async () => {
    const files = {
      "~/.claude/settings.json": hooks("mine"),
      ".claude/settings.json": { ...hooks("ours"), disableAllHooks: true },
    };
    expect((await load(files, true)).hooks).toMatchObject([{ command: "mine" }]);
  });

  it("that cannot run are named with their lines, and the rest load", async () => {
    const text = `{"hooks": {
      "Stop": [{"hooks": [{"type": "prompt"}, {"command": "a", "args": ["b'c"]}]}],
      "PreToolUse": [{"matcher": "(", "hooks": [{"command": "x"}]}],
      "Teatime": []}}`;
    const project = await load({ ".troupe/config.json": text }, true);
    expect(project.hooks).toMatchObject([{ command: "'a' 'b'\\''c'" }]);
    expect(project.warnings).toEqual(
      [/:2: .*"command"/, /:3: matcher/, /:4: .*Teatime/].map((one) => expect.stringMatching(one)),
    );
  });

  it.each([
    ["", true],
    ["*", true],
    ["Write, Edit", true],
    ["Edi", false],
    ["Edi.", true],
    ["^dit", false],
  ])("take the matcher %j for Edit: %s", (matcher, matches) => expect(matchesName(matcher, "Edit")).toBe(matches));
});

it("keeps what an earlier release trusted, and withholds what that release did not read", async () => {
  const servers = (name: string) => ({ mcpServers: { [name]: { command: "x" } } });
  const project = scene({
    ".roo/mcp.json": servers("old"),
    ".mcp.json": servers("new"),
    ".troupe/config.json": hooks("x"),
  });
  const claim = { kind: "mcp", file: ".roo/mcp.json", name: "MCP server old", value: '{"command":"x"}' } as const;
  await storeTrust(project.env.TROUPE_HOME, project.root, hashOfClaims([claim]));
  const warning = expect.stringContaining("was trusted without that");
  expect(await project.load()).toMatchObject({
    mcpServers: [{ name: "old" }],
    hooks: [],
    warnings: [warning, warning],
  });
  await project.trust();
  expect(await project.load()).toMatchObject({ mcpServers: [{}, {}], hooks: [{}], warnings: [] });
});
