import { existsSync } from "node:fs";
import { join } from "node:path";
import { finish, inOrder, until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { scene, shell } from "./scene.ts";

const WAIT = (name) => `until test -e ${name}; do sleep 0.02; done`;

it("streams a run's output, reply and warnings to another runtime, from their start and only once", async () => {
  const command = shell(`echo one; ${WAIT("a")}; echo two; ${WAIT("b")}`);
  const stalled = { text: "Half a thought", deltaSize: 2, cut: { after: -3, how: "stall" } };
  const s = await scene(inOrder(command, stalled, finish()), {
    files: { ".troupe/config.json": '{"verify": "true"}' },
  });
  const run = await s.start();
  await until(() => s.sawEvent("output.delta"));
  expect(existsSync(join(s.env.TROUPE_HOME, "live"))).toBe(false);

  const seen = [];
  const textOf = (wanted) => seen.flatMap(({ type, text }) => (type === wanted ? [text] : [])).join("");
  const following = (async () => {
    for await (const { events, held } of (await s.open()).openSession("t").follow()) {
      seen.push(...events);
      if (held === false) return;
    }
  })();
  await until(() => textOf("output.delta") === "one\n");
  s.write("a", "");
  await until(() => textOf("output.delta") === "one\ntwo\n");
  s.write("b", "");
  await until(() => textOf("text.delta") === "Half a thought");
  run.interrupt();
  await following;

  expect([textOf("output.delta"), textOf("text.delta")]).toEqual(["one\ntwo\n", "Half a thought"]);
  const warningsIn = (events) => events.filter(({ type }) => type === "warning");
  expect(warningsIn(seen)).toEqual([warningsIn(s.events)[0]]);
  expect(seen.filter(({ seq }) => seq)).toEqual(await s.runtime.history("t"));
  expect(existsSync(join(s.env.TROUPE_HOME, "live", "t.json"))).toBe(false);
});
