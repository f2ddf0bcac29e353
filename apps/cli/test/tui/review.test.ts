import { byMark, finish, perTurn, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { stage } from "../harness.ts";
import { KEYS } from "./pty.ts";
import { seat } from "./seat.ts";

const write = (path, content) => use("write_to_file", { path, content });
const subtask = (message) => use("new_task", { mode: "code", message });

it("shows a review whole, takes no bare refusal for a discard, sends back, accepts and discards", async () => {
  const s = await stage(
    byMark({
      ONE: perTurn(write("a.txt", "first\n"), finish("Tried."), write("a.txt", "second\n"), finish("Mended.")),
      TWO: perTurn(write("说明.md", "UNWANTED\n")),
      ROOT: perTurn(subtask("ONE"), subtask("TWO"), finish("All settled.")),
    }),
    { "a.txt": "old\n", ".troupe/config.json": '{"verify": "echo ALL-$((1+1))-PASS"}' },
  );
  const t = seat(s, ["ROOT", "--yes", "--review", "--trust"], { rows: 50 });
  await t.sees("Merge this work (1 file)?");
  expect(t.screen()).toMatch(/Tried\.\n.*Check passed.*\n +ALL-2-PASS\n +Changes a\.txt\n.*\n +-old\n +\+first/);
  t.say("no");
  await t.sees("› 2. Send back");
  t.type(KEYS.enter);
  t.say("Say second.");
  await t.sees("+second");
  expect(s.model.requests.map(({ results }) => results.join()).join()).toContain("Say second.");
  expect(s.read("a.txt")).toBe("old\n");
  t.say("y");
  await t.sees("Creates 说明.md");
  t.say("3");
  await t.hears("All settled.");
  expect(t.all()).toMatch(/Sent back[\s\S]*Accepted[\s\S]*Discarded/);
  expect([s.read("a.txt"), s.has("说明.md")]).toEqual(["second\n", false]);
});
