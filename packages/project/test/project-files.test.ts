import { pathMatcher } from "@troupe/workspace";
import { describe, expect, it } from "vitest";
import { findCommand, skillsFor } from "../src/index.ts";
import { type Files, load, scene } from "./scene.ts";

describe("rules", () => {
  const filesOf = async (files: Files) => (await load(files)).rules.map(({ file }) => file);
  const each = (...names: string[]) => Object.fromEntries(names.map((name) => [name, name]));

  it("come in Roo Code's order, a folder's by base name", async () => {
    const order = [
      "~/.roo/rules-code/z.md",
      ".roo/rules-code/a.md",
      ".roorules-ask",
      ".rooignore",
      "AGENTS.md",
      "AGENTS.local.md",
      "~/.roo/rules/z.md",
      ".roo/rules/z/a.txt",
      ".roo/rules/B.md",
    ];
    const hidden = ["AGENT.md", ".roorules", ".roorules-code", ".clinerules-ask", ".roo/rules/x.bak"];
    expect(await filesOf({ ...each(...order, ...hidden), ".roo/rules/logo.png": "\0" })).toEqual(order);
  });

  it("fall back on the older files", async () => {
    const files = { ...each("AGENT.md", ".clinerules"), ".roorules": " \n", ".roo/rules/empty.md": "" };
    expect(await filesOf(files)).toEqual(["AGENT.md", ".clinerules"]);
  });

  it("survive a loop of links and a broken one", async () => {
    const project = scene(each(".roo/rules/a.md"));
    project.link(".roo/rules/again", ".roo/rules");
    project.link(".roo/rules/broken", "nowhere");
    expect((await project.load()).rules).toEqual([{ file: ".roo/rules/a.md", text: ".roo/rules/a.md" }]);
  });
});

describe(".rooignore", () => {
  it("hides its paths and itself, however it was saved", async () => {
    const isIgnored = pathMatcher((await load({ ".rooignore": "\uFEFFlogs/\r\n*.key" })).ignore);
    expect(["logs/a", "x/b.key", ".rooignore", "a.ts"].map(isIgnored)).toEqual([true, true, true, false]);
  });

  it("warns of backslashes between folders", async () => {
    const { warnings } = await load({ ".rooignore": "\\#fine\nsecrets\\*" });
    expect(warnings).toEqual([expect.stringMatching(/^\.rooignore:2: .*backslash/)]);
  });

  it("stops the run when it cannot be read", async () => {
    await expect(load({ ".rooignore": "x".repeat(2 ** 20 + 1) })).rejects.toThrow(/\.rooignore cannot be read/);
  });
});

const skill = (name: string, body: string, more = "") => `---\nname: ${name}\ndescription: D\n${more}---\n${body}\n`;

describe("slash commands", () => {
  it("are looked up in the project, the user's folder, the built-in ones, then skills", async () => {
    const project = await load({
      ".roo/commands/ship.md": "\uFEFF---\r\ndescription: D\r\nargument-hint: [tag]\r\nmode: debug\r\n---\r\nOURS\r\n",
      "~/.roo/commands/ship.md": "MINE",
      "~/.roo/commands/tidy.md": "MINE",
      ".roo/skills/tidy/SKILL.md": skill("tidy", "SKILL"),
      ".roo/skills/pdf/SKILL.md": skill("pdf", "SKILL"),
    });
    const find = (name: string) => findCommand(project, name, "code");
    expect(find("ship")).toMatchObject({ body: "OURS", description: "D", argumentHint: "[tag]", mode: "debug" });
    expect([find("tidy")?.body, find("init")?.source, find("pdf")?.body]).toEqual(["MINE", "built-in", "SKILL"]);
    expect(find("usr")).toBeUndefined();
  });

  it("still work with broken front matter or an unknown mode", async () => {
    const broken = "---\nmode: [a]\n---\nBODY";
    const project = await load({ ".roo/commands/a.md": broken, ".roo/commands/b.md": "---\nmode: nope\n---\nB" });
    expect(project.commands.slice(0, 2)).toMatchObject([{ body: broken }, { body: "B", mode: undefined }]);
    expect(project.warnings).toEqual([expect.stringMatching(/a\.md:\d: /), expect.stringContaining('no mode "nope"')]);
  });
});

describe("skills", () => {
  it("clash as project over global, a mode's over all modes', then .roo over .agents", async () => {
    const project = await load({
      "~/.roo/skills-code/a/SKILL.md": skill("a", "global"),
      ".agents/skills/a/SKILL.md": skill("a", "project"),
      ".agents/skills-code/b/SKILL.md": skill("b", "mode"),
      ".roo/skills/b/SKILL.md": skill("b", "general"),
      ".agents/skills/c/SKILL.md": skill("c", "agents"),
      ".roo/skills/c/SKILL.md": skill("c", "roo"),
      ".roo/skills-code/d/SKILL.md": skill("d", "listed", "modeSlugs: [ask]\n"),
    });
    const bodies = (mode: string) => skillsFor(project, mode).map(({ body }) => body);
    expect(bodies("code")).toEqual(["project", "mode", "roo"]);
    expect(bodies("ask")).toEqual(["project", "general", "roo", "listed"]);
  });

  it("name a bad one with its line, and load the rest", async () => {
    const project = await load({
      ".roo/skills/a/SKILL.md": skill("a", "", "mode: [a]\n"),
      ".roo/skills/b/SKILL.md": "# Tidy up\nSteps",
    });
    expect(project.skills).toMatchObject([{ name: "b", description: "Tidy up" }]);
    expect(project.warnings).toEqual([expect.stringMatching(/^\.roo\/skills\/a\/SKILL\.md:4: mode: /)]);
  });
});

describe("MCP servers", () => {
  const variable = (name: string) => `\${${name}}`;

  it("get their defaults, transport and variables", async () => {
    const mcpServers = {
      "acme/local": { command: "serve", args: [variable("workspaceFolder"), 80], cwd: "sub", autoApprove: [] },
      events: { url: "http://127.0.0.1:9/sse", headers: { key: variable("env:KEY"), other: variable("env:UNSET") } },
      plain: { url: "http://127.0.0.1:9/mcp", timeout: 5 },
    };
    const project = scene({ ".roo/mcp.json": { mcpServers } }, { KEY: "k$&" });
    expect(await project.load(true)).toMatchObject({
      mcpServers: [
        { name: "acme/local", type: "stdio", args: [project.root, "80"], cwd: project.path("sub"), timeoutSeconds: 60 },
        { type: "sse", headers: { key: "k$&", other: variable("env:UNSET") } },
        { type: "streamable-http", timeoutSeconds: 5 },
      ],
      warnings: [expect.stringContaining("UNSET, which is not set")],
    });
  });

  it("of a project hide the user's only when enabled and trusted", async () => {
    const project = scene({
      "~/config/mcp_settings.json": { mcpServers: { a: { command: "mine" }, b: { command: "mine" } } },
      ".roo/mcp.json": { mcpServers: { a: { command: "ours" }, b: { command: "ours", disabled: true } } },
    });
    expect((await project.load()).mcpServers).toMatchObject([{ command: "mine" }, { command: "mine" }]);
    expect((await project.load(true)).mcpServers).toMatchObject([{ command: "ours" }, { command: "mine" }]);
  });

  it.each([{ command: "x", url: "http://127.0.0.1:9" }, { url: "nowhere" }, { command: "x", timeout: 0 }, "text"])(
    "name the bad entry %j with its line, and load the rest",
    async (bad) => {
      const text = `{"mcpServers": {\n"bad": ${JSON.stringify(bad)},\n"good": {"command": "x"}}}`;
      const { mcpServers, warnings } = await load({ ".roo/mcp.json": text }, true);
      expect(mcpServers).toMatchObject([{ name: "good" }]);
      expect(warnings).toEqual([expect.stringMatching(/^\.roo\/mcp\.json:2: .*server "bad" is skipped/)]);
    },
  );
});

it("lists top-level custom tools, the user's first", async () => {
  const names = ["~/.roo/tools/z.js", ".roo/tools/a.ts", ".roo/tools/a.d.ts", ".roo/tools/lib/b.ts", ".roo/tools/.env"];
  const project = scene(Object.fromEntries(names.map((name) => [name, ""])));
  expect((await project.load(true)).customToolFiles).toEqual(names.slice(0, 2).map(project.path));
  expect((await project.load()).customToolFiles).toEqual(names.slice(0, 1).map(project.path));
});
