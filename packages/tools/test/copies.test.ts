import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { scratchDir } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { reservePorts } from "../src/commands/ports.ts";
import { inProject } from "./in-project.ts";

it("a copy's ports are no other holder's and are all free, and it gets the same again", async () => {
  const root = scratchDir();
  const [held, other] = await Promise.all([reservePorts(root), reservePorts(root)]);
  expect(Math.abs(held.first - other.first)).toBeGreaterThanOrEqual(10);
  await Promise.all([held.close(), other.close()]);

  const again = await reservePorts(root);
  await again.close();
  expect([held.first, other.first]).toContain(again.first);
  const server = createServer().listen(again.first + 9, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const next = await reservePorts(root);
  await next.close();
  expect(next.first).not.toBe(again.first);
});

it("each copy has its own local MCP server, from its first call until its last task ends", async () => {
  const script = readFileSync(new URL("./fixtures/odd-server.mjs", import.meta.url));
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the syntax of the settings
  const odd = { command: process.execPath, args: ["server.mjs", "${workspaceFolder}/calls"] };
  const p = await inProject({ "server.mjs": script, ".roo/mcp.json": JSON.stringify({ mcpServers: { odd } }) });
  const [one, two] = [scratchDir({ "server.mjs": "process.exit(1)" }), scratchDir()];
  const as = (taskId, root) => ({ taskId, folder: { root, originals: [p.root] } });
  const pidFor = async (place) => Number((await p.call("mcp--odd--pid", {}, place)).text);

  const [first, lone, sibling] = await Promise.all([as("t.1", one), as("t.1.1", one), as("t.2", two)].map(pidFor));
  expect(existsSync(join(p.root, "calls"))).toBe(false);
  expect([lone, new Set([first, sibling, await pidFor({})]).size]).toEqual([first, 3]);
  expect(readFileSync(join(one, "calls"), "utf8")).toBe("pid\npid\n");
  const echoed = await p.call("mcp--odd--doc_get", { path: join(p.root, "a") }, as("t.2", two));
  expect(echoed.text).toContain(join(two, "a"));

  await p.host.release("t.1.1");
  expect(process.kill(first, 0)).toBe(true);
  await Promise.all(["t.1", "t.2"].map((taskId) => p.host.release(taskId)));
  for (const pid of [first, sibling]) expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
});
