import { join } from "node:path";
import { perTurn, scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { read, scene, together, write } from "./scene.ts";

it("covers outside paths for one run, and lifts no other rule", async () => {
  const outside = join(scratchDir({ "x.txt": "OUTSIDE" }), "x.txt");
  const script = perTurn(together(read(outside), read("b.txt"), write("AGENTS.md", "x")), read(outside));
  const s = await scene(script, { files: { ".rooignore": "b.txt" } });
  await s.run({ throwaway: true, onAsk: "decline", maxRequests: 1 });
  const outcomes = s.events.flatMap(({ type, outcome }) => (type === "call.settled" ? outcome.status : []));
  expect(outcomes.sort()).toEqual(["declined", "denied", "ok"]);
  expect(await s.resume({ maxRequests: 9 })).toMatchObject({ status: "blocked", waiting: [{ tool: "read_file" }] });
});

it.each([
  [{ yes: false }, "--yes"],
  [{ sandbox: true }, "--sandbox"],
  [{ redis: "redis://127.0.0.1:9" }, "--redis"],
])("is refused with %j, which would take away its meaning", async (options, named) => {
  const s = await scene(perTurn());
  await expect(s.start({ throwaway: true, ...options })).rejects.toThrow(named);
});
