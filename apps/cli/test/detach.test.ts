import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { finish, perTurn, scratchDir, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { cancelOnFailure, JSON_OUTPUT, stage } from "./harness.ts";

/** The desktop's notifier is a script that keeps its arguments. */
async function detachedStage(script, files) {
  const s = await stage(script, files);
  const bin = scratchDir();
  for (const name of ["notify-send", "osascript"]) {
    writeFileSync(join(bin, name), `#!/bin/sh\necho "$@" >> ${bin}/notices\n`, { mode: 0o755 });
  }
  s.env.PATH = bin + delimiter + s.env.PATH;
  cancelOnFailure(s, "t");
  return { ...s, notices: () => (existsSync(`${bin}/notices`) ? readFileSync(`${bin}/notices`, "utf8") : "") };
}

it("goes on alone, waits for a person and says so, and attach ends as run would", async () => {
  const reply = { ...use("write_to_file", { path: "c.txt", content: "C" }), text: "Writing it now." };
  const s = await detachedStage(perTurn(reply, finish("ALL DONE")), { ".troupe/config.json": '{"verify": "true"}' });
  const started = await s.troupe("run", "do the work", "--id", "t", "--detach");
  expect(started).toMatchObject({ code: 0, stdout: "t ● running\n" });
  expect(started.stderr).toMatch(/--trust[\s\S]*troupe attach t/);

  const waiting = await s.troupe("attach", "t");
  expect(waiting.code).toBe(3);
  expect(waiting.stderr).toMatch(/Writing it now[\s\S]*running[\s\S]*troupe approve t /);
  await until(() => s.notices().includes("t · Waiting"));

  const watching = s.start(["attach", "t", "--on-ask", "wait"]);
  await until(() => watching.output.stderr.includes("troupe approve"));
  await s.troupe("approve", "t");
  expect(await watching.exited).toMatchObject({ code: 0, stdout: "ALL DONE\n" });
  expect(s.read("c.txt")).toBe("C");
  await until(() => s.notices().includes("t · Completed"));
});

it("detaches a workflow, leaves it running when attach is interrupted, and refuses wrong usage at once", async () => {
  const script = `export const meta = { name: "w", description: "d" };\nreturn await ask("Which?");`;
  const s = await detachedStage(() => finish(), { "w.js": script });
  const [wrong, started] = await Promise.all([
    s.troupe("run", "do the work", "--detach", "--mode", "nope"),
    s.troupe("workflow", "w.js", "--id", "t", "--detach", ...JSON_OUTPUT),
  ]);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("Unknown mode") });
  expect(started.json).toMatchObject({ id: "t", status: "running" });

  const watching = s.start(["attach", "t", "--on-ask", "wait"]);
  await until(() => watching.output.stderr.includes("Which?"));
  watching.child.kill("SIGINT");
  expect((await watching.exited).code).toBe(130);
  await s.troupe("answer", "t", "Blue");
  expect((await s.troupe("attach", "t", ...JSON_OUTPUT)).json).toMatchObject({ status: "completed", output: "Blue" });
});
