import { perTurn, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { PROVIDERS, scene } from "./scene.ts";

it.each(PROVIDERS)("journals and runs a call as mended, and sends it back to %s as written", async (provider) => {
  const args = { file_path: "c.txt", content: "C" };
  const s = await scene(perTurn(use("functions.write_to_file<|channel|>commentary", args)), { provider });
  expect((await s.run()).status).toBe("completed");
  expect(s.read("c.txt")).toBe("C");
  expect(s.events.find(({ type }) => type === "reply.received").blocks).toMatchObject([
    { name: "write_to_file", args: { path: "c.txt" } },
  ]);
  const sent = JSON.stringify(s.model.requests[1].messages[1]);
  expect(sent).toContain('"functions_write_to_file__channel__commentary"');
  expect(sent).toContain("file_path");
  expect(sent).not.toContain("written");
});
