import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { type McpScript, scratchDir, serving, startMcpServer, until } from "@troupe/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import * as z from "zod";
import { outcomeOf } from "../src/mcp/content.ts";
import { removeLogin, signIn } from "../src/mcp/index.ts";
import { loginsFolder, savedSecrets } from "../src/mcp/logins.ts";
import { inProject } from "./in-project.ts";

const NEVER = new AbortController().signal;
const LOOK = [{ name: "look" }];

const projectWith = (shop: object, options = {}, files = {}) =>
  inProject({ ".roo/mcp.json": JSON.stringify({ mcpServers: { shop } }), ...files }, options);

async function shop(script: McpScript, entry = {}, files = {}) {
  const server = await startMcpServer(script);
  return { server, ...(await projectWith({ url: server.url, ...entry }, {}, files)) };
}

describe("a remote MCP server", () => {
  it("gets a new session whenever one expires, and each call runs once", async () => {
    const { server, call, warnings } = await shop({ tools: LOOK });
    for (let round = 0; round < 6; round++) {
      server.sessions.clear();
      const outcomes = await Promise.all([1, 2].map((n) => call("mcp--shop--look", { n })));
      expect(outcomes.map(({ text }) => text)).toEqual(['look {"n":1}', 'look {"n":2}']);
    }
    expect([server.calls.length, warnings]).toEqual([12, []]);
  });

  it("may take longer than its timeout while it reports progress", async () => {
    const script: McpScript = {
      tools: LOOK,
      async call({ _meta }, notify) {
        for (let progress = 0; progress < 24; progress++) {
          notify("notifications/progress", { ..._meta, progress });
          await sleep(100);
        }
      },
    };
    const { call } = await shop(script, { timeout: 2 });
    expect(await call("mcp--shop--look")).toEqual({ status: "ok", text: "look {}" });
  });

  it("is reached through HTTPS_PROXY", async () => {
    const [proxy, server] = [await serving(), await serving()];
    const env = { HTTPS_PROXY: proxy.url, TROUPE_HOME: scratchDir() };
    const { warnings } = await projectWith({ url: `https://${server.host}/mcp` }, { env });
    expect(proxy.seen).toEqual([`CONNECT ${server.host}`]);
    expect(warnings).toEqual([expect.stringMatching(/shop is left out.*403/)]);
  });
});

describe("a server that speaks only the newest protocol", () => {
  it("works over HTTP, and announces new tools", async () => {
    const names = ["look"];
    function create() {
      const server = new McpServer({ name: "shop", version: "1" }, { instructions: "Be brief." });
      const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
      for (const name of names) {
        server.registerTool(name, { inputSchema }, ({ region }) => ({ content: [{ type: "text", text: region }] }));
      }
      return server;
    }
    const handler = createMcpHandler(create, { legacy: "reject" });
    onTestFinished(() => handler.close());
    const { url } = await serving(async (request, response) => {
      const init = { method: request.method, headers: request.headers, body: (await text(request)) || undefined };
      const { status, headers, body } = await handler.fetch(new Request(url, init));
      Readable.from(body ?? []).pipe(response.writeHead(status, Object.fromEntries(headers)));
    });
    const { call, mcp, offered, warnings } = await projectWith({ url });
    expect(await call("mcp--shop--look", { region: "north" })).toEqual({ status: "ok", text: "north" });
    expect([mcp?.statuses[0]?.instructions, warnings]).toEqual(["Be brief.", []]);
    names.push("buy");
    handler.notify.toolsChanged();
    await until(() => mcp?.refresh(NEVER).then(() => offered().includes("mcp--shop--buy")));
  });

  it("works over stdio", async () => {
    const args = [fileURLToPath(new URL("./fixtures/new-server.mjs", import.meta.url))];
    const { call, warnings } = await projectWith({ command: process.execPath, args });
    expect([await call("mcp--shop--look"), warnings]).toEqual([{ status: "ok", text: "seen" }, []]);
  });
});

describe("structured content", () => {
  it.each([
    ["Found 1.", { items: ["pot"] }, 'Found 1.\n{"items":["pot"]}'],
    ['{ "b": 2, "a": 1 }', { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
    ["a long text", { result: "a long text" }, "a long text"],
    ["[1]", { result: [1] }, "[1]"],
  ])("beside %j is shown once", (text, structuredContent, shown) => {
    expect(outcomeOf({ content: [{ type: "text", text }], structuredContent }).text).toBe(shown);
  });
});

describe("many MCP tools", () => {
  const fillers = (count: number) =>
    Array.from({ length: count }, (_, n) => ({ name: `get_${n}`, description: "Get it" }));
  const inputSchema = { type: "object", properties: { n: { type: "integer" } } };
  const refund = { name: "refund", description: "Get money back for an order", inputSchema };

  it("are all offered up to 30", async () => {
    const { offered } = await shop({ tools: fillers(30) });
    expect(offered().filter((name) => name.includes("mcp"))).toHaveLength(30);
  });

  it("are past that found by name or by words, and called under the same rules", async () => {
    const settings = { ".troupe/config.json": JSON.stringify({ disabledTools: ["mcp--shop--get_7"] }) };
    const { offered, call, policy } = await shop(
      { tools: [...fillers(31), refund] },
      { alwaysAllow: ["refund"] },
      settings,
    );
    expect(offered().filter((name) => name.includes("mcp"))).toEqual(["find_mcp_tools", "use_mcp_tool"]);
    const strict = { policy: { ...policy, allow: [] } };
    const find = async (query: string) => (await call("find_mcp_tools", { query }, strict)).text.split("\n\n");
    const definition = {
      server_name: "shop",
      tool_name: "refund",
      description: refund.description,
      arguments: inputSchema,
    };
    expect((await find("refund")).map((line) => JSON.parse(line))).toEqual([definition]);
    expect(JSON.parse((await find("get my orders"))[0] ?? "")).toEqual(definition);
    expect((await find("zebra"))[0]).toMatch(/No tool matches.*refund/s);

    const use = (tool_name: string) =>
      call("use_mcp_tool", { server_name: "shop", tool_name, arguments: { n: "1" } }, strict);
    expect(await use("refund")).toEqual({ status: "ok", text: 'refund {"n":1}' });
    expect([(await use("get_1")).status, (await use("get_7")).status]).toEqual(["denied", "invalid"]);
  });
});

describe("an MCP prompt", () => {
  it("takes words as its arguments, the last all that is left", async () => {
    const prompts = [{ name: "plan trip", arguments: [{ name: "city", required: true }, { name: "wish" }] }];
    const { mcp } = await shop({ prompts });
    const expand = (words: string) => mcp?.prompt("mcp__shop__plan_trip", words, NEVER).then(({ text }) => text);
    expect(await expand('"New York" what\'s cheap,  "really"')).toBe(
      `plan trip ${JSON.stringify({ city: "New York", wish: 'what\'s cheap,  "really"' })}`,
    );
    expect(await expand("Oslo")).toBe('plan trip {"city":"Oslo"}');
    await expect(expand("")).rejects.toThrow("It needs city. Write: /mcp__shop__plan_trip <city> [wish]");
  });
});

describe("signing in", () => {
  async function signedIn(show: (url: string) => unknown = fetch, oauth?: object) {
    const server = await startMcpServer({ tools: LOOK, oauth: true });
    const home = scratchDir();
    const env = { TROUPE_HOME: home };
    const entry = { name: "shop", type: "streamable-http", url: server.url, headers: {}, timeoutSeconds: 60, oauth };
    await signIn(entry, { env, show, signal: NEVER });
    return { server, env, open: (options = {}) => projectWith({ url: server.url }, { home, ...options }) };
  }

  it("saves tokens that only their owner can read, until the user signs out", async () => {
    const { server, env, open } = await signedIn();
    const modes = readdirSync(loginsFolder(env)).map((name) => statSync(join(loginsFolder(env), name)).mode & 0o777);
    expect(modes).toEqual([0o600]);
    expect((await savedSecrets(env)).map(({ value }) => value)).toEqual([...server.tokens, ...server.refreshTokens]);
    expect((await (await open()).call("mcp--shop--look")).status).toBe("ok");
    expect(await removeLogin(env, server.url)).toBe(true);
    expect((await open()).warnings).toEqual([expect.stringMatching(/left out.*troupe mcp login shop$/)]);
  });

  it("lasts through one refresh for all calls, whose token is masked too, and says when it has run out", async () => {
    const { server, open } = await signedIn();
    const masked: string[] = [];
    const { call, warnings } = await open({ mask: (secrets) => masked.push(...secrets.map(({ value }) => value)) });
    server.tokens.clear();
    const outcomes = await Promise.all([1, 2, 3].map(() => call("mcp--shop--look")));
    expect(outcomes.map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
    expect(server.tokens.size).toBe(1);
    expect(masked).toEqual(expect.arrayContaining([...server.tokens, ...server.refreshTokens]));
    server.tokens.clear();
    server.refreshTokens.clear();
    expect((await call("mcp--shop--look")).text).toMatch(/^Nothing ran.*sign in/);
    expect(warnings).toEqual([expect.stringContaining("troupe mcp login shop")]);
  });

  it("gives no token to another address with the same name", async () => {
    const { env } = await signedIn();
    const sent: unknown[] = [];
    const { url } = await serving(({ headers }, response) =>
      response.writeHead(401).end(void sent.push(headers.authorization)),
    );
    await projectWith({ url }, { home: env.TROUPE_HOME });
    expect(sent).toEqual([undefined]);
  });

  it("ignores an answer without its state, and reports a refusal", async () => {
    const statuses: number[] = [];
    async function refuse(page: string) {
      const query = new URL(page).searchParams;
      statuses.push((await fetch(`${query.get("redirect_uri")}?code=planted&state=other`)).status);
      await fetch(`${query.get("redirect_uri")}?error=access_denied&state=${query.get("state")}`);
    }
    await expect(signedIn(refuse)).rejects.toThrow("it was refused: access_denied");
    expect(statuses).toEqual([400]);
  });

  it("uses the client that the entry names", async () => {
    let page = new URLSearchParams();
    const show = (url: string) => {
      page = new URL(url).searchParams;
      return fetch(url);
    };
    await signedIn(show, { clientId: "ours", scopes: "read write" });
    expect([page.get("client_id"), page.get("scope")]).toEqual(["ours", "read write"]);
  });
});
