import { loadProject } from "@troupe/project";
import { finish, type McpScript, perTurn, startMcpServer, use } from "@troupe/testkit";
import { signIn } from "@troupe/tools/mcp";
import { expect, it } from "vitest";
import { scene, shell } from "./scene.ts";

async function withServer(script: McpScript, ...replies) {
  const server = await startMcpServer(script);
  const s = await scene(perTurn(...replies, finish()), { settings: { mcpServers: { shop: { url: server.url } } } });
  const prefixes = () => s.model.requests.map(({ body }) => JSON.stringify([body.system, body.tools]));
  const project = () => loadProject({ workspace: s.workspace, env: s.env });
  return { ...s, server, prefixes, project };
}

/** Its tool `unlock` adds the tool `buy`, and every call announces a change. */
function growing(tools: { name: string }[]): McpScript {
  return {
    tools,
    call({ name }, notify) {
      if (name === "unlock") tools.push({ name: "buy" });
      notify("notifications/tools/list_changed");
      return undefined;
    },
  };
}

it("gives a server's instructions to the modes that have its tools", async () => {
  const s = await withServer({ instructions: "Prices are in groats." });
  await s.run();
  await s.run({ id: "lead", mode: "orchestrator" });
  expect(s.prefixes().map((prefix) => prefix.includes("groats"))).toEqual([true, false]);
});

it("offers a tool that a server adds, and changes the request's start only then", async () => {
  const calls = ["look", "unlock", "buy"].map((name) => use(`mcp--shop--${name}`, {}));
  const s = await withServer(growing([{ name: "look" }, { name: "unlock" }]), ...calls);
  await s.run();
  const [first, second, third, fourth] = s.prefixes();
  expect([second, fourth]).toEqual([first, third]);
  expect([second, third].map((prefix) => prefix?.includes("mcp--shop--buy"))).toEqual([false, true]);
  expect(s.results(2)).toEqual([expect.stringMatching(/^buy \{\}/)]);
});

it("never changes the request's start for tools that are loaded on demand", async () => {
  const tools = [{ name: "unlock" }, ...Array.from({ length: 40 }, (_, n) => ({ name: `get_${n}` }))];
  const useTool = (tool_name: string) => use("use_mcp_tool", { server_name: "shop", tool_name });
  const s = await withServer(
    growing(tools),
    useTool("unlock"),
    use("find_mcp_tools", { query: "buy" }),
    useTool("buy"),
  );
  await s.run();
  expect(new Set(s.prefixes()).size).toBe(1);
  expect(s.results(1)?.[0]).toContain('"tool_name":"buy"');
  expect(s.server.calls).toEqual(["unlock", "buy"]);
});

it("shows a hook a tool that is loaded on demand under its own name", async () => {
  const tools = Array.from({ length: 31 }, (_, n) => ({ name: `get_${n}` }));
  const s = await withServer(
    { tools },
    use("use_mcp_tool", { server_name: "shop", tool_name: "get_1", arguments: { n: 7 } }),
  );
  const hooks = {
    PreToolUse: [{ matcher: "mcp__shop__.*", hooks: [{ type: "command", command: "cat >&2; exit 2" }] }],
  };
  s.write(".claude/settings.json", JSON.stringify({ hooks }));
  await s.run({ trust: true });
  expect(s.results(0)?.[0]).toMatch(/"tool_name":"mcp__shop__get_1".*"tool_input":\{"n":7\}/);
  expect(s.server.calls).toEqual([]);
});

it("holds a rule against a tool whose name is too long to be offered as it is", async () => {
  const name = "empty_".repeat(12);
  const s = await withServer({ tools: [{ name }] }, ({ tools }) =>
    use(tools.find((tool) => tool.name.startsWith("mcp--")).name, {}),
  );
  s.write(".claude/settings.json", JSON.stringify({ permissions: { ask: [`mcp__shop__${name}`] } }));
  expect((await s.run({ onAsk: "block" })).waiting).toMatchObject([{ detail: expect.stringContaining("asks first") }]);
  expect(s.server.calls).toEqual([]);
});

it("fills in a server's prompt as a slash command, and remembers it for suggestions", async () => {
  const s = await withServer({ prompts: [{ name: "plan", arguments: [{ name: "city", required: true }] }] });
  await s.run({ prompt: "/mcp__shop__plan Oslo" });
  expect(s.model.requests[0]?.prompt).toContain('<command name="mcp__shop__plan">\nplan {"city":"Oslo"}');
  expect(s.sawEvent("warning")).toBe(false);
  await s.run({ id: "bare", prompt: "/mcp__shop__plan" });
  expect(s.events.find(({ type }) => type === "warning").message).toMatch(/not loaded. It needs city/);
  expect((await s.project()).mcpPrompts).toEqual([{ name: "mcp__shop__plan", argumentHint: "<city>" }]);
});

it("masks the tokens of a sign-in, those of a refresh too", async () => {
  const s = await withServer({ oauth: true }, shell('cat "$TROUPE_HOME"/mcp-logins/*'));
  await signIn((await s.project()).mcpServers[0], { env: s.env, show: fetch, signal: new AbortController().signal });
  s.server.tokens.clear();
  await s.run();
  expect(s.results(0)?.[0]).toContain('"access_token":"[MCP_TOKEN]"');
  for (const token of [...s.server.tokens, ...s.server.refreshTokens])
    expect(JSON.stringify(s.events)).not.toContain(token);
});
