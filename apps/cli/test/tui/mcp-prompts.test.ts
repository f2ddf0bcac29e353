import { perTurn, startMcpServer } from "@troupe/testkit";
import { expect, it } from "vitest";
import { stage } from "../harness.ts";
import { KEYS } from "./pty.ts";
import { seat } from "./seat.ts";

it("suggests the prompts of a server that has never run, and sends the chosen one filled in", async () => {
  const { url } = await startMcpServer({
    prompts: [{ name: "plan", description: "Plan a trip", arguments: [{ name: "city" }] }],
  });
  const s = await stage(perTurn({ text: "Planned." }), {
    ".mcp.json": JSON.stringify({ mcpServers: { shop: { url } } }),
  });
  const t = seat(s, ["--trust"]);
  await t.sees("What shall we do?");
  t.type("/mcp");
  await t.sees("Plan a trip");
  t.type(KEYS.tab, "Oslo", KEYS.enter);
  await t.hears("Planned.");
  expect(s.model.requests[0].prompt).toContain('plan {"city":"Oslo"}');
});
