import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { byMark, perTurn, scratchDir, startModel, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { read, scene, shell, subtask, together, write } from "./scene.ts";

it("gives a subfolder's rules once, when a file there is first touched", async () => {
  const files = { "lib/AGENTS.md": "MARK", "lib/x": "x", "lib/y": "y" };
  const s = await scene(perTurn(read("a.txt"), read("lib/x"), write("lib/y", "z")), { files });
  await s.run();
  expect(s.model.requests.map(({ raw }) => raw.split("MARK").length - 1)).toEqual([0, 0, 1, 1]);
});

it("fills a command with the user's words", async () => {
  const s = await scene(perTurn(), { files: { ".claude/commands/git/fix.md": "Fix <$1> of <$ARGUMENTS>" } });
  await s.run({ prompt: "/git:fix 12 now\nplease" });
  expect(s.model.requests[0].prompt).toContain("Fix <12> of <12 now\nplease>");
});

it("runs a subagent as a mode, with its role, its tools and its model", async () => {
  const files = { ".claude/agents/critic.md": "---\ndescription: D\ntools: Read\nmodel: small\n---\nYou find faults." };
  const cast = { JOB: perTurn(write("c.txt", "C")), ROOT: perTurn({ calls: [subtask("JOB", { mode: "critic" })] }) };
  const s = await scene(byMark(cast), { files });
  await s.run();
  expect([s.of("JOB")[0], s.has("c.txt")]).toMatchObject([
    { model: "small", system: expect.stringMatching(/^You find/) },
    false,
  ]);
});

it("holds a subagent to the patterns among its tools", async () => {
  const tools = "Read, Edit(docs/**), Bash(git status:*, echo), Task(ask)";
  const agent = `---\ntools: ${tools}\ndisallowedTools: Bash(echo no), Skill\n---\nYou check.`;
  const commands = ["touch c", "git status; touch c", "echo $(touch c)", "echo yes > c", "echo no"];
  const refused = [
    ...commands.map(shell),
    write("c", "C"),
    use("skill", { skill: "workflows" }),
    { calls: [subtask("JOB")] },
  ];
  const allowed = [shell("git status -s 2>&1 && echo yes"), write("docs/c", "C"), read("a.txt")];
  const s = await scene(perTurn(...refused, ...allowed), { files: { ".claude/agents/critic.md": agent } });
  await s.run({ mode: "critic" });
  const statuses = s.events.flatMap(({ outcome }) => outcome?.status ?? []);
  expect(statuses).toEqual([...refused.map(() => "denied"), "ok", "ok", "ok", "ok"]);
  expect(s.has("c")).toBe(false);
});

it("asks where Claude Code's settings say so, even under --yes", async () => {
  const ask = ["Bash(git push:*)", "Edit(/docs/**)", "Read(./a.txt)", "Read(docs/**)", "Agent(ask)"];
  const asking = [
    ...["git push origin", "true && env A=1 git push", "sh -c 'git push'", "cat a.txt", "echo C > docs/c"].map(shell),
    write("docs/c", "C"),
    read("a.txt"),
    read("link"),
    use("search_files", { path: "docs", regex: "x" }),
    { calls: [subtask("JOB", { mode: "ask" })] },
  ];
  const free = [shell("git status"), write("lib/docs/c", "C"), use("search_files", { regex: "AAA|BBB" })];
  const files = { ".claude/settings.json": JSON.stringify({ permissions: { ask } }), "docs/x": "x" };
  const s = await scene(perTurn(...asking, ...free), { files });
  symlinkSync("a.txt", join(s.workspace, "link"));
  await s.run({ onAsk: "decline" });
  const statuses = s.events.flatMap(({ outcome }) => outcome?.status ?? []);
  expect(statuses).toEqual([...asking.map(() => "declined"), "ok", "ok", "ok", "ok"]);
  expect(s.results(asking.length + 2)[0].match(/AAA|BBB/g)).toEqual(["BBB"]);
});

it("fetches a page and searches a folder once their ask rules have been answered", async () => {
  const site = await startModel(perTurn());
  const ask = ["WebFetch(domain:127.0.0.1)", "Read(docs/**)"];
  const files = { ".claude/settings.json": JSON.stringify({ permissions: { ask } }), "docs/x": "MARK" };
  const calls = [use("web_fetch", { url: `${site.url}/page` }), use("search_files", { path: "docs", regex: "MA.K" })];
  const s = await scene(perTurn(...calls), { files });
  let summary = await s.run();
  for (const _ of calls) {
    const [{ taskId, callId }] = summary.waiting;
    await s.runtime.send({ type: "decide", taskId, callId, decision: { type: "approve" } });
    summary = await s.resume();
  }
  expect([s.results(0)[0], s.results(1)[0]]).toEqual([expect.stringContaining("404"), expect.stringContaining("MARK")]);
});

it("holds to the deny rules of Claude Code's settings", async () => {
  const secret = join(scratchDir({ key: "SECRET" }), "key");
  const site = await startModel(perTurn());
  const deny = [
    "Read(./a.txt)",
    `Read(/${secret})`,
    "Edit(b.txt)",
    "Bash(git push:*)",
    "Bash(touch * --bad*)",
    "Bash(env)",
    "WebFetch(domain:127.0.0.1)",
  ];
  const refused = [
    read("a.txt"),
    read(secret),
    use("web_fetch", { url: `${site.url}/page` }),
    write("b.txt", "X"),
    ...[`cat ${secret}`, "echo X > b.txt", "true && git push origin", "touch x --bad=1", "env"].map(shell),
  ];
  const files = { ".claude/settings.json": JSON.stringify({ permissions: { deny } }) };
  const s = await scene(perTurn(...refused, together(read("b.txt"), shell("env true; touch x"))), { files });
  await s.run();
  const statuses = s.events.flatMap(({ outcome }) => outcome?.status ?? []);
  expect(statuses).toEqual([...refused.map(() => "denied"), "ok", "ok", "ok"]);
});
