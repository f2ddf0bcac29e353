import { startMcpServer, until } from "@troupe/testkit";
import { expect, test } from "vitest";
import { stage } from "./harness.ts";

test("mcp list says which server wants a sign-in, and shows its offer after mcp login", async () => {
  const { url } = await startMcpServer({ oauth: true, tools: [{ name: "look" }], prompts: [{ name: "plan" }] });
  const { troupe, start } = await stage(undefined, { ".mcp.json": JSON.stringify({ mcpServers: { shop: { url } } }) });
  expect(await troupe("mcp", "--trust")).toMatchObject({ code: 1, stderr: expect.stringContaining("mcp login shop") });

  const login = start(["mcp", "login", "shop", "--trust"]);
  const page = () => /^http.*\n/m.exec(login.output.stderr)?.[0] ?? "";
  await until(page);
  await fetch(page());
  expect(await login.exited).toMatchObject({ code: 0, stdout: "Signed in to shop.\n" });
  expect((await troupe("mcp", "list", "--trust")).stdout).toMatch(/shop +running +1 +1\n.*\/mcp__shop__plan/s);
});
