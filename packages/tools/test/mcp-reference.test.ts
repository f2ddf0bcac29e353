import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { describe, expect, it, onTestFinished } from "vitest";
import { inProject } from "./in-project.ts";

const SERVER = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
const ON_LOOPBACK = new URL("./fixtures/on-loopback.mjs", import.meta.url).href;

const projectWith = (ref: object, options = {}) =>
  inProject({ ".roo/mcp.json": JSON.stringify({ mcpServers: { ref } }) }, options);

async function listening(transport: string) {
  const child = fork(SERVER, [transport], { execArgv: ["--import", ON_LOOPBACK], env: {}, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [port] = await once(child, "message");
  return { child, origin: `http://127.0.0.1:${port}` };
}

describe("the MCP project's reference server", () => {
  it("gives tools, pictures and resources over stdio", async () => {
    const env = { GIVEN: "yes" };
    const network = { HTTPS_PROXY: "http://127.0.0.1:9", no_proxy: "localhost", SSL_CERT_FILE: "/dev/null" };
    const own = { env: { ...network, TROUPE_HOME: "/home" } };
    const { call, offered, warnings } = await projectWith({ command: process.execPath, args: [SERVER], env }, own);
    expect(offered()).toEqual(expect.arrayContaining(["mcp--ref--echo", "access_mcp_resource"]));
    expect(await call("mcp--ref--get-sum", { a: 2, b: 3 })).toEqual({ status: "ok", text: "The sum of 2 and 3 is 5." });
    expect(await call("mcp--ref--get-sum", { a: "two" })).toMatchObject({ status: "error" });
    expect((await call("mcp--ref--get-tiny-image")).images).toMatchObject([{ mediaType: "image/png" }]);

    const variables = JSON.parse((await call("mcp--ref--get-env")).text);
    expect(variables).toMatchObject({ ...env, ...network });
    expect(variables).not.toHaveProperty("TROUPE_HOME");

    const { text: list } = await call("access_mcp_resource", { server_name: "ref" });
    expect(list).toMatch(/\{resourceId\}/);
    const uri = /^(\S+\.md):/m.exec(list)?.[1];
    expect((await call("access_mcp_resource", { server_name: "ref", uri })).text).toMatch(/^# /);
    expect(await call("access_mcp_resource", { server_name: "ref", uri: "demo://no" })).toMatchObject({
      status: "error",
    });
    expect(warnings).toEqual([]);
  });

  it.each([
    ["streamable-http", "streamableHttp", "/mcp"],
    ["sse", "sse", "/sse"],
  ])("answers over %s, and its death ends a call at once", async (type, transport, path) => {
    const { child, origin } = await listening(transport);
    const { call, warnings } = await projectWith({ type, url: origin + path, timeout: 3600 });
    const slow = call("mcp--ref--trigger-long-running-operation", { duration: 3000, steps: 1 });
    expect(await call("mcp--ref--echo", { message: "hi" })).toEqual({ status: "ok", text: "Echo: hi" });
    expect(warnings).toEqual([]);

    child.kill("SIGKILL");
    expect(await slow).toEqual({ status: "error", text: expect.stringContaining("is unknown") });
    await expect.poll(() => warnings, { timeout: 30_000 }).toEqual([expect.stringContaining("MCP server ref stopped")]);
    expect((await call("mcp--ref--echo", { message: "hi" })).text).toMatch(/nothing was sent/);
  });
});
