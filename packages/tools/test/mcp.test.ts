import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serving, until } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { repairSchema } from "../src/foreign-schema.ts";
import { inProject } from "./in-project.ts";

const ODD = {
  command: process.execPath,
  args: [fileURLToPath(new URL("./fixtures/odd-server.mjs", import.meta.url)), "calls"],
};

const projectWith = (mcpServers: object) => inProject({ ".roo/mcp.json": JSON.stringify({ mcpServers }) });
const mcpOnly = (names: string[]) => names.filter((name) => name.includes("mcp"));

describe("MCP tools", () => {
  it("get legal, distinct names in a stable order, and each reaches its own tool", async () => {
    const server = { ...ODD, disabledTools: ["die", "hang", "refuse", "fail", "pid", "keys", "typed"] };
    const one = await projectWith({ "my-long-server-name": server, "acme/docs": server });
    const other = await projectWith({ "acme/docs": server, "my-long-server-name": server });
    const names = mcpOnly(one.offered());
    expect(other.specs()).toEqual(one.specs());
    expect(new Set(names).size).toBe(10);
    for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
    const reached = await Promise.all(names.map(async (name) => (await one.call(name)).text));
    expect(new Set(reached.slice(0, 5)).size).toBe(5);
    expect(reached.slice(5)).toEqual(reached.slice(0, 5));
    expect((await one.call("mcp__acmedocs__doc_get")).text).toBe("doc_get {}");
    expect(await one.call("use_mcp_tool", { server_name: "acme/docs", tool_name: "die" })).toMatchObject({
      status: "invalid",
    });
    expect(one.warnings).toEqual(Array(2).fill(expect.stringContaining("malformed entry")));
  });

  it("pass arguments under the server's own keys, and report its errors", async () => {
    const { call, specs } = await projectWith({ odd: ODD });
    const { required } = specs().find(({ name }) => name === "mcp--odd--keys")?.parameters ?? {};
    expect(`${required}`).toMatch(/^\w+$/);
    expect((await call("mcp--odd--keys", { [`${required}`]: "now" })).text).toBe('keys {"when<":"now"}');
    const legacy = { server_name: "odd", tool_name: "doc.get", arguments: '{"a":1}' };
    expect((await call("use_mcp_tool", legacy)).text).toBe('doc.get {"a":1}');
    expect(await call("mcp--odd--fail")).toEqual({ status: "error", text: "it broke" });
    expect(await call("mcp--odd--refuse")).toEqual({ status: "error", text: expect.stringMatching(/not today$/) });

    const indirectly = (args) => call("use_mcp_tool", { server_name: "odd", tool_name: "typed", arguments: args });
    for (const send of [(args) => call("functions_mcp__odd__typed", args), indirectly]) {
      expect((await send({ n: "7" })).text).toBe('typed {"n":7}');
      expect(await send({ m: 7 })).toEqual({ status: "invalid", text: expect.stringContaining("unknown: m") });
    }
    expect((await call("mcp--odd--doc_get", { any: "1" })).text).toBe('doc_get {"any":"1"}');
  });

  it("need the mode's group, and approval unless always allowed", async () => {
    const { call, policy, modeOf, offered } = await projectWith({ odd: { ...ODD, alwaysAllow: ["doc_get"] } });
    const strict = { policy: { ...policy, allow: [] } };
    const outcomes = await Promise.all([
      call("mcp--odd--doc_get", {}, strict),
      call("mcp--odd--pid", {}, strict),
      call("use_mcp_tool", { server_name: "odd", tool_name: "pid" }, strict),
      call("mcp--odd--doc_get", {}, { mode: modeOf("orchestrator") }),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(["ok", "denied", "denied", "invalid"]);
    expect(mcpOnly(offered("orchestrator"))).toEqual([]);
  });

  it("are not called again after a crash of ours", async () => {
    const { host, hostCall, root } = await projectWith({ odd: ODD });
    const outcome = await host.recover({ ...hostCall("mcp--odd--pid", {}), approved: true });
    expect(outcome).toEqual({ status: "interrupted", text: expect.stringContaining("unknown") });
    expect(existsSync(join(root, "calls"))).toBe(false);
  });

  it("can be cancelled, and their server ends on close", async () => {
    const { call, close, read } = await projectWith({ odd: ODD });
    const pid = Number((await call("mcp--odd--pid")).text);
    const stop = new AbortController();
    const hanging = call("mcp--odd--hang", {}, { signal: stop.signal });
    await until(() => read("calls").includes("hang"));
    stop.abort();
    expect(await hanging).toMatchObject({ status: "interrupted" });
    await close();
    expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  });
});

describe("an MCP server", () => {
  it("that dies is started again for the next call, a few times, and no call is repeated", async () => {
    const { call, read, warnings } = await projectWith({ odd: ODD });
    expect(await call("mcp--odd--die")).toEqual({ status: "error", text: expect.stringContaining("is unknown") });
    expect(warnings.at(-1)).toMatch(/odd stopped.*out of memory/);
    expect(await call("mcp--odd--pid")).toMatchObject({ status: "ok" });
    expect(read("calls")).toBe("die\npid\n");
    for (let death = 2; death <= 4; death++) await call("mcp--odd--die");
    expect((await call("mcp--odd--pid")).text).toMatch(/nothing was sent/);
  });

  it("that outlives its input, behind a wrapper, is ended all the same", async () => {
    const stubborn = `process.on("SIGTERM", () => process.exit(fs.writeFileSync("ended", "yes")));
      setTimeout(() => {}, 60_000);
      import(process.argv[1]);`;
    const args = ["-c", '"$@"; true', "sh", ODD.command, "-e", stubborn, ...ODD.args];
    const { close, read } = await projectWith({ odd: { command: "sh", args } });
    await close();
    expect(read("ended")).toBe("yes");
  });

  it("that is silent in a call runs into its time limit", async () => {
    const { url } = await serving(async (request, response) => {
      const { id, method, params } = JSON.parse((await request.toArray()).join("") || "{}");
      if (method === "tools/call") return;
      if (id === undefined) return void response.writeHead(method ? 202 : 405).end();
      const about = { ...params, capabilities: { tools: {} }, serverInfo: { name: "slow", version: "1" } };
      const result = method === "initialize" ? about : { tools: [{ name: `${request.headers["x-key"]}` }] };
      response.setHeader("content-type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });
    const { call } = await projectWith({ slow: { url, timeout: 3, headers: { "x-key": "wait" } } });
    expect((await call("mcp--slow--wait")).text).toMatch(/No answer came in 3 s.*unknown/);
  });

  it("that is down costs a warning, and the others work", async () => {
    const { call, warnings } = await projectWith({
      missing: { command: "./no-such-program" },
      crashing: { command: "sh", args: ["-c", "echo bad token >&2; exit 1"] },
      refusing: { url: (await serving((_, response) => response.writeHead(503).end("later"))).url },
      silent: { type: "sse", url: (await serving(() => {})).url, timeout: 1 },
      odd: ODD,
    });
    expect(await call("mcp--odd--pid")).toMatchObject({ status: "ok" });
    expect(warnings.filter((line) => !line.includes("odd")).sort()).toEqual(
      [
        /crashing is left out.*bad token/,
        /missing is left out.*ENOENT/,
        /refusing is left out.*later/,
        /silent is left out.*1 s/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });
});

describe("someone else's schema", () => {
  const text = { type: "string" };
  it.each([
    [undefined, {}],
    [{ $schema: "x", type: "object", required: ["gone"] }, {}],
    [
      { properties: { list: { type: "array" }, map: { type: ["object", "null"], required: true } } },
      { properties: { list: { type: "array", items: {} }, map: { type: ["object", "null"], properties: {} } } },
    ],
    [
      {
        allOf: [{ properties: { a: text }, required: ["a"] }],
        oneOf: [{ properties: { b: { const: 1 } }, required: ["b"] }, { properties: { b: { const: 2 } } }],
      },
      { properties: { a: text, b: { anyOf: [{ const: 1 }, { const: 2 }] } }, required: ["a"] },
    ],
    [
      { $ref: "#/$defs/In", $defs: { In: { properties: { a: text } } } },
      { properties: { a: text }, $defs: { In: { properties: { a: text } } } },
    ],
  ])("%j is repaired", (schema, repaired) => {
    expect(repairSchema(schema).parameters).toEqual({ type: "object", properties: {}, ...repaired });
  });

  it("has illegal keys mapped at any depth, and back", () => {
    const items = { properties: { "a b": text, a_b: text } };
    const { parameters, restore } = repairSchema({ properties: { rows: { type: "array", items } } });
    const [mapped = "", kept = ""] = JSON.stringify(parameters).match(/a_b\w*/g) ?? [];
    expect(restore({ rows: [{ [mapped]: 1, [kept]: 2 }] })).toEqual({ rows: [{ "a b": 1, a_b: 2 }] });
  });
});
