// What a person does to a task while it is not running: compacting it, running a command, reverting a file.
import { finish, inOrder, perTurn, until } from "@troupe/testkit";
import { foldTranscript } from "@troupe/view";
import { expect, it } from "vitest";
import { KEY, PROVIDERS, read, refusal, scene, shell, write } from "./scene.ts";

it.each(PROVIDERS)(
  "compacts on request, keeps the first message, and goes on from the summary: %s",
  async (provider) => {
    const s = await scene(inOrder(read("a.txt"), finish("Read."), { text: "THE GIST" }, finish()), { provider });
    await s.run();
    await s.runtime.compact("t", { focus: "the file names" });
    expect(s.model.requests[2].raw).toMatch(/AAA.*take special care of this: the file names/);
    expect(await s.runtime.show("t")).toMatchObject({ status: "completed", result: "Read.", usage: { requests: 3 } });
    await expect(s.runtime.compact("t")).rejects.toThrow("nothing to compact");

    expect((await s.resume({ message: "Go on" })).status).toBe("completed");
    expect(s.model.requests[3].raw).toMatch(/ROOT.*THE GIST.*Read\..*Go on/);
    expect(s.model.requests[3].raw).not.toContain("AAA");
  },
);

it("loses no turn when compacting fails or is given up, and keeps to the budget", async () => {
  const stall = { text: "Half", cut: { after: -2, how: "stall" } };
  const s = await scene(
    inOrder(read("a.txt"), finish(), refusal(401, `Bad key ${KEY}`), read("b.txt"), stall, finish()),
  );
  await s.run({ maxRequests: 6 });
  await expect(s.runtime.compact("t")).rejects.toThrow(/Not compacted.*Bad key/);
  await expect(s.runtime.compact("t")).rejects.toThrow("no whole summary");
  const giveUp = new AbortController();
  void until(() => s.model.requests.length === 5).then(() => giveUp.abort());
  await expect(s.runtime.compact("t", { signal: giveUp.signal })).rejects.toThrow("interrupted");
  await s.resume({ message: "Go on" });
  expect(s.model.requests[5].raw).toContain("AAA");
  expect(JSON.stringify(await s.runtime.history("t"))).not.toContain(KEY);
  await expect(s.runtime.compact("t")).rejects.toThrow("budget of 6 requests");
});

it("asks the hooks before it compacts", async () => {
  const command = `grep -q '"trigger":"manual","custom_instructions":"yes"' || exit 2`;
  const hooks = { PreCompact: [{ matcher: "manual", hooks: [{ type: "command", command }] }] };
  const s = await scene(inOrder(read("a.txt"), finish(), { text: "THE GIST" }), { settings: { hooks } });
  await s.run();
  await expect(s.runtime.compact("t")).rejects.toThrow("hook objects");
  await s.runtime.compact("t", { focus: "yes" });
  expect((await s.runtime.history("t")).at(-1)).toMatchObject({ type: "history.condensed", summary: "THE GIST" });
});

it("runs the user's command past the deny rules and without keys, and tells the model with a message", async () => {
  const s = await scene(() => finish(), { settings: { denyCommands: ["cat"] } });
  let live = "";
  const onOutput = (text) => (live += text);
  const ran = await s.runtime.shell(`cat a.txt; echo "<$ANTHROPIC_API_KEY> @/b.txt"; exit 3`, {
    workspace: s.workspace,
    onOutput,
  });
  expect([ran.exit, ran.output, live]).toEqual([3, "AAA\n<> @/b.txt\n", ran.output]);

  await s.run({ commands: [ran] });
  expect(s.model.requests[0].prompt).toMatch(/Exit code 3\.\nAAA[\s\S]*ROOT/);
  expect(s.model.requests[0].prompt).not.toContain("BBB");
  expect((await s.runtime.show("t")).title).toBe("ROOT");
  const [entry] = foldTranscript(await s.runtime.history("t")).entries;
  expect(entry).toMatchObject({ call: { args: { command: ran.command } }, outcome: { status: "error" } });
  await s.runtime.openSession("t").say({ text: "Again", commands: [{ ...ran, output: "SECOND" }] });
  await until(() => s.model.requests[1]?.raw.includes("SECOND"));
});

it("stops the user's command on a signal, and keeps what it leaves in the background as a server", async () => {
  const { runtime, workspace } = await scene(() => finish());
  const stop = new AbortController();
  const stopped = await runtime.shell("echo hi; sleep 600", {
    workspace,
    signal: stop.signal,
    onOutput: () => stop.abort(),
  });
  expect([stopped.exit, runtime.servers.list()]).toEqual(["aborted", []]);
  await runtime.shell("sleep 600 &", { workspace });
  expect(runtime.servers.list()).toMatchObject([{ command: "sleep 600 &" }]);
});

it("reverts one file of a task's changes, keeps the user's edit to it, and can undo that", async () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
  const steps = [write("c.txt", lines("new", "6")), shell("echo x > made; rm b.txt"), finish()];
  const s = await scene(perTurn(...steps), { files: { "c.txt": lines("1", "6") } });
  await s.run();
  s.write("c.txt", lines("new", "mine"));
  const changed = async () => (await s.runtime.diff("t")).files.map(({ path }) => path);

  await s.runtime.restore("t", { paths: ["c.txt"] });
  expect([s.read("c.txt"), await changed()]).toEqual([lines("1", "mine"), ["b.txt", "made"]]);
  const { undo } = await s.runtime.restore("t", { paths: ["made"] });
  expect([s.has("made"), s.has("b.txt"), s.read("c.txt")]).toEqual([false, false, lines("1", "mine")]);
  await s.runtime.restore("t", { to: undo.to });
  expect([s.has("made"), s.read("c.txt")]).toEqual([true, lines("1", "mine")]);
  await expect(s.runtime.restore("t", { paths: ["made"], conversation: true })).rejects.toThrow("all files");
});
