import { expect, it } from "vitest";
import * as z from "zod";
import { Hooks } from "../src/hook-schema.ts";
import { McpEntry } from "../src/mcp-schema.ts";
import { Settings } from "../src/settings-schema.ts";

it("publishes the settings' JSON Schema (`npm run schema` rewrites it)", async () => {
  const mcpServers = z.record(z.string(), McpEntry).describe("MCP servers, by name").optional();
  const hooks = Hooks.describe("Commands to run at points in a task's life, by event").optional();
  const file = Settings.extend({ hooks, mcpServers }).meta({ title: "Troupe settings" });
  const text = `${JSON.stringify(z.toJSONSchema(file, { target: "draft-7" }), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot("../../../docs/settings.schema.json");
});
