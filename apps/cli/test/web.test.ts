import { statSync } from "node:fs";
import { join } from "node:path";
import { finish, perTurn, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { stage } from "./harness.ts";

async function apiOf(printed: () => string) {
  await until(() => /http:\S+\s/.test(printed()));
  const url = new URL(/http:\S+/.exec(printed())[0]);
  const headers = { authorization: `Bearer ${url.searchParams.get("token")}` };
  const ask = (path: string, body?: object) =>
    fetch(new URL(path, url), { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  return { url, ask };
}

it("waits in the web app for an approval with --ui, stays open after the run, and exports it", async () => {
  const s = await stage(perTurn(use("write_to_file", { path: "b.txt", content: "B\n" }), finish("Wrote it.")));
  const run = s.start(["run", "Write", "--id", "t", "--ui"]);
  const { url, ask } = await apiOf(() => run.output.stderr);
  expect(url.hash).toBe("#/tasks/t");
  const waiting = async () => (await (await ask("/api/tasks/t")).json()).waiting;
  await until(async () => (await waiting()).length > 0);
  const [{ taskId, callId }] = await waiting();
  await ask("/api/commands", { type: "decide", taskId, callId, decision: { type: "approve" } });
  await until(() => run.output.stderr.includes("stays open"));
  expect((await ask("/app.js")).status).toBe(200);
  run.child.kill("SIGINT");
  expect(await run.exited).toMatchObject({ code: 0, stdout: expect.stringContaining("Wrote it.") });

  expect((await s.troupe("export", "t")).stdout).toMatch(/^# Write\n.*```diff\n.*\+B\n.*Wrote it\./s);
  await s.troupe("export", "--last", "-o", "t.html");
  expect(statSync(join(s.workspace, "t.html")).mode & 0o777).toBe(0o600);
  expect(s.read("t.html")).toMatch(/^<!doctype html>.*Wrote it\./s);
  expect(await s.troupe("export", "t", "-o", join("no", "such.md"))).toMatchObject({ code: 2 });
});

it("interrupts the tasks of troupe ui when it is stopped, so that they can be resumed", async () => {
  const s = await stage(() => ({ text: "Shall I?" }));
  const ui = s.start(["ui"]);
  const { ask } = await apiOf(() => ui.output.stdout);
  const { id } = await (await ask("/api/tasks", { prompt: "Think" })).json();
  await until(() => s.model.requests.length > 0);
  ui.child.kill("SIGTERM");
  expect((await ui.exited).code).toBe(0);
  expect((await s.troupe("show", id, "--output-format", "json")).json.status).toBe("interrupted");
});
