import { join } from "node:path";
import {
  byMark,
  call,
  cleanEnv,
  finish,
  perTurn,
  scratchDir,
  scratchRepo,
  startModel,
  until,
  use,
} from "@troupe/testkit";
import { Subject } from "rxjs";
import { expect, it, onTestFinished } from "vitest";
import { Client } from "../src/client.ts";
import { serve } from "../src/host/serve.ts";

const KEY = "sk-test-not-a-real-key";
const edit = (old_string, new_string) => use("edit", { file_path: "a.txt", old_string, new_string });

/** The runtime's side, with one window attached. */
async function scene(script, patienceMs = 60_000) {
  const model = await startModel(script);
  const workspace = scratchRepo({ "a.txt": "one\ntwo\n", ".rooignore": "*.key\n" });
  const env = { ...cleanEnv(scratchDir()), ANTHROPIC_BASE_URL: model.url };
  const launch = { workspace, trust: false, keys: { ANTHROPIC_API_KEY: KEY }, port: 0, hostname: "localhost" };
  const stop$ = new Subject();
  const { url, ended } = await serve(launch, { env, stop$, patienceMs });
  const stop = () => {
    stop$.next(0);
    return ended;
  };
  onTestFinished(stop);
  const client = new Client(url);
  const window = new AbortController();
  const statuses = [];
  const detached = (async () => {
    for await (const status of client.statuses(window.signal)) statuses.push(status);
  })();
  await until(() => statuses.length);
  const start = (more = {}) => client.ask("POST", "tasks", { prompt: "ROOT", ...more });
  const waiting = () => until(() => statuses.at(-1).waiting[0]);
  const proposal = ({ taskId, callId }) => client.ask("GET", `editor/proposal?taskId=${taskId}&callId=${callId}`);
  const approve = (call) => client.ask("POST", "commands", { ...call, type: "decide", decision: { type: "approve" } });
  return { model, workspace, client, window, statuses, detached, ended, stop, start, waiting, proposal, approve };
}

it("proposes a subtask's edit against that subtask's own copy", async () => {
  const calls = ["ONE", "TWO"].map((message) => call("new_task", { mode: "code", message }));
  const script = byMark({ ROOT: perTurn({ calls }), ONE: perTurn(edit("one", "1"), edit("two", "2")), TWO: finish() });
  const { start, waiting, proposal, approve, statuses } = await scene(script);
  await start();
  const first = await waiting();
  await approve(first);
  const second = await until(() => statuses.at(-1).waiting.find(({ callId }) => callId !== first.callId));
  expect(second.isEdit).toBe(true);
  expect(await proposal(second)).toEqual([
    { path: "a.txt", action: "change", before: "1\ntwo\n", after: "1\n2\n", whole: true },
  ]);
  await expect(proposal({ ...second, callId: "none" })).rejects.toThrow("proposes no edit");
});

it("gives the key to the model's server, and not to a command", async () => {
  const { start, model } = await scene(perTurn(use("execute_command", { command: 'echo "key:$ANTHROPIC_API_KEY."' })));
  await start({ allow: ["command"] });
  const { headers, results } = await until(() => model.requests[1]);
  expect(Object.values(headers).join()).toContain(KEY);
  expect(results[0]).toContain("key:.");
});

it("names a file for a quote, unless it is ignored, and refuses a malformed view", async () => {
  const { client, workspace } = await scene(perTurn());
  const name = (path) => client.ask("GET", `editor/name?${new URLSearchParams({ path })}`);
  expect(await name(join(workspace, "a.txt"))).toEqual({ name: "a.txt", ignored: false });
  expect(await name(join(workspace, "my.key"))).toMatchObject({ ignored: true });
  expect(await name("Untitled-1")).toEqual({ name: "Untitled-1", ignored: false });
  await expect(client.ask("PUT", "editor/view", { tabs: 1 })).rejects.toThrow("Invalid tabs");
});

it("leaves a window knowing which tasks a stop has cut short", async () => {
  const { start, waiting, stop, detached, statuses } = await scene(perTurn(edit("one", "1")));
  const { id } = await start();
  await waiting();
  await Promise.all([stop(), detached]);
  expect(statuses.at(-1).running).toEqual([id]);
});

it("ends once no window has come back", async () => {
  const { window, ended, client } = await scene(perTurn(), 2000);
  window.abort();
  await ended;
  await expect(client.ask("GET", "tasks")).rejects.toThrow();
});

it("counts a review among what waits, until it is decided", async () => {
  const root = perTurn(use("new_task", { mode: "code", message: "ONE" }));
  const s = await scene(byMark({ ONE: perTurn(edit("one", "1")), ROOT: root }));
  const { id } = await s.start({ review: true, allow: ["edit"] });
  const { taskId, callId, isEdit } = await s.waiting();
  expect([taskId, isEdit]).toEqual([`${id}.1`, false]);
  await s.approve({ taskId, callId });
  await until(() => s.statuses.at(-1).running.length === 0);
  expect(s.statuses.findLast(({ running }) => running.length > 0).waiting).toEqual([]);
});
