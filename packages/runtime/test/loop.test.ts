import { call, finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { KEY, PROVIDERS, read, scene, shell, together, when, write } from "./scene.ts";

const lastText = (request) => request.messages.at(-1).text;

describe.each(PROVIDERS)("through %s", (provider) => {
  it("reads, edits and runs, and each request extends the one before, also after a resume", async () => {
    const edit = use("edit", { file_path: "a.txt", old_string: "AAA", new_string: "ZZZ" });
    const script = perTurn({ reasoning: "Look first.", ...read("a.txt") }, edit, shell("cat a.txt"), finish("Edited."));
    const s = await scene(script, { provider });
    expect(await s.run({ maxRequests: 2 })).toMatchObject({ status: "over_budget" });
    s.write("AGENTS.md", "A rule that came later.");
    expect(await s.resume({ maxRequests: 9 })).toMatchObject({ status: "completed", result: "Edited." });

    expect(s.results(2)[0]).toContain("ZZZ");
    for (const [index, request] of s.model.requests.slice(1).entries()) {
      const earlier = s.model.requests[index];
      expect([request.system, request.tools]).toEqual([earlier.system, earlier.tools]);
      expect(request.messages.slice(0, earlier.messages.length)).toEqual(earlier.messages);
    }
  });

  it.each(["length", undefined])("never runs a call that was cut short (stop: %s)", async (stop) => {
    const s = await scene(perTurn({ ...use("write_to_file", '{"path":"a.txt","content":"hal'), stop }), { provider });
    expect((await s.run()).status).toBe("completed");
    expect(s.read("a.txt")).toBe("AAA\n");
    expect(s.results(0)[0]).toMatch(/cut/i);
  });

  it("goes on after a reply that ran out of room while thinking", async () => {
    const s = await scene(inOrder({ reasoning: "Hmm.", stop: "length" }), { provider });
    expect((await s.run()).status).toBe("completed");
    expect(lastText(s.model.requests[1])).toContain("output limit");
  });

  it("sends the prompt's images", async () => {
    const s = await scene(perTurn(), { provider });
    await s.run({ images: [{ type: "image", mediaType: "image/png", base64: "aGk=" }] });
    expect(s.model.requests[0].messages[0].images).toEqual(["data:image/png;base64,aGk="]);
  });
});

describe("the order of calls", () => {
  it("starts a read while the reply is still streaming, and never a change", async () => {
    const calls = together(read("a.txt"), write("c.txt", "C"), read("c.txt"), read("b.txt")).calls;
    const s = await scene(inOrder({ calls, cut: { after: -1, how: "stall" } }));
    const run = await s.start();
    const executors = () => s.events.filter((event) => event.machine === "tool-executor");
    await until(() => executors().some(({ state }) => state === "recording"));
    run.interrupt();
    await run.result;
    expect(new Set(executors().map(({ callId }) => callId)).size).toBe(1);
    expect([s.has("c.txt"), s.sawEvent("call.settled")]).toEqual([false, false]);
  });

  it("gives results in call order, and a read sees the change before it", async () => {
    const s = await scene(perTurn(together(read("a.txt"), write("a.txt", "NEW\n"), read("a.txt"), read("b.txt"))));
    await s.run();
    expect(
      s
        .results(0)
        .map((text) => /AAA|NEW|BBB/.exec(text)?.[0])
        .filter((_, at) => at !== 1),
    ).toEqual(["AAA", "NEW", "BBB"]);
  });

  it("makes ids unique, within a reply and across replies", async () => {
    const withId = (path) => ({ ...call("read_file", { path }), id: "x" });
    const s = await scene(perTurn({ calls: [withId("a.txt"), withId("b.txt")] }, { calls: [withId("none")] }));
    expect((await s.run()).status).toBe("completed");
    const ids = s.model.requests[2].messages.flatMap(({ calls }) => calls.map(({ id }) => id));
    expect(new Set(ids).size).toBe(3);
  });

  it("does not accept a result written before a call in the same reply failed", async () => {
    const s = await scene(perTurn(together(finish("It passes."), shell("exit 1")), finish("It fails.")));
    expect((await s.run()).result).toBe("It fails.");
  });
});

describe("mistakes", () => {
  it.each([
    ["no tool", { text: "I think so." }, 3],
    ["an unknown tool", use("teleport"), 3],
    ["malformed arguments", use("read_file", "[1]"), 3],
    ["the same call with the same result", read("a.txt"), 4],
  ])("fails after three replies with %s, and can be resumed", async (_, reply, requests) => {
    const s = await scene((request) => (lastText(request).includes("ENOUGH") ? finish() : reply));
    expect(await s.run()).toMatchObject({ status: "failed", usage: { requests } });
    expect((await s.resume({ message: "ENOUGH" })).status).toBe("completed");
  });

  it("counts neither a tool that fails nor mistakes with a good reply between them", async () => {
    const idle = { text: "Hm." };
    const s = await scene(perTurn(idle, idle, shell("exit 1"), idle, idle, shell("exit 2"), shell("exit 3")));
    expect((await s.run()).status).toBe("completed");
  });

  it("takes plain text as the result in ask mode", async () => {
    const s = await scene(perTurn({ text: "It is 42." }, { text: "Because." }));
    expect(await s.run({ mode: "ask" })).toMatchObject({ status: "completed", result: "It is 42." });
    expect(await s.resume({ message: "Why?" })).toMatchObject({ status: "completed", result: "Because." });
  });

  it("hands plain text to the person in an interactive task", async () => {
    const s = await scene(perTurn({ text: "Which file?" }));
    const run = await s.start({ interactive: true });
    await until(() => s.events.some(({ state }) => state === "waitingForMessage"));
    await s.runtime.send({ type: "message", taskId: "t", text: "a.txt" });
    expect((await run.result).status).toBe("completed");
    expect(lastText(s.model.requests[1])).toMatch(/^<user_message>\na.txt/);
  });
});

describe("what a turn says", () => {
  it("lists the files only in the first turn, and the todo list in each later one", async () => {
    const s = await scene(perTurn(use("update_todo_list", { todos: "[x] look\n[ ] mend" }), read("a.txt")));
    await s.run();
    const [first, second, third] = s.model.requests;
    expect(first.raw.length).toBeLessThan(14_000);
    expect([first, second].map((request) => lastText(request).includes("b.txt"))).toEqual([true, false]);
    expect(lastText(third)).toContain("[ ] mend");
  });

  it("names a file that changed since it was read, once", async () => {
    const meddle = () => {
      s.write("a.txt", "mine\n");
      return read("b.txt");
    };
    const s = await scene(perTurn(read("a.txt"), meddle, use("list_files", { path: "." })));
    await s.run();
    expect(s.model.requests.map((request) => /Changed since[^:]*:\na\.txt/.test(lastText(request)))).toEqual([
      false,
      false,
      true,
      false,
    ]);
  });

  it("attaches mentions, whatever tools the mode has", async () => {
    const s = await scene(perTurn());
    await s.run({ mode: "orchestrator", prompt: "ROOT see @/a.txt and pkg@/b.txt" });
    expect(s.model.requests[0].prompt).toContain("AAA");
    expect(s.model.requests[0].prompt).not.toContain("BBB");
  });

  it("gives @terminal the latest commands' output", async () => {
    const s = await scene(perTurn(shell("echo out-$((1+1))")));
    await s.run();
    await s.resume({ message: "explain @terminal" });
    expect(lastText(s.model.requests.at(-1))).toContain("out-2");
  });

  it("brings a message into the next turn, even one that would have completed", async () => {
    const sent = () => s.sawEvent("inbox.read");
    const s = await scene(perTurn(when(sent, finish("Early.")), finish("Late.")));
    const run = await s.start();
    await until(() => s.model.requests.length === 1);
    await (await s.open()).send({ type: "message", taskId: "t", text: "One more thing." });
    expect((await run.result).result).toBe("Late.");
    expect(lastText(s.model.requests[1])).toContain("One more thing.");
  });
});

it("keeps provider keys out of commands, requests, events and the journal", async () => {
  const s = await scene(perTurn(shell("env; cat key.txt"), read("key.txt")), { files: { "key.txt": `${KEY}\n` } });
  await s.run({ prompt: `ROOT ${KEY}` });
  expect(s.results(0)[0]).toContain("PATH=");
  expect(JSON.stringify([s.events, await s.runtime.history("t"), s.model.requests.at(-1).raw])).not.toContain(KEY);
});

it("shows deltas before the reply that they belong to, and every stored event in order", async () => {
  const s = await scene(perTurn({ text: "Some words, in several pieces.", deltaSize: 3, ...finish() }));
  const run = await s.start();
  const events = [];
  run.events$.subscribe((event) => events.push(event));
  await run.result;
  const beforeReply = events.slice(
    0,
    events.findIndex(({ type }) => type === "reply.received"),
  );
  expect(beforeReply.flatMap((event) => (event.type === "text.delta" ? event.text : [])).join("")).toBe(
    "Some words, in several pieces.",
  );
  expect(events.filter((event) => "seq" in event)).toEqual(await s.runtime.history("t"));
});

it.each([
  ["<tool_call>\n<function=list_files>\n</function>\n</tool_call>", false],
  ['Let me look.\n[TOOL_CALLS]read_file{"path": "a.txt"}', false],
  ['```json\n{"name": "read_file", "arguments": {"path": "a.txt"}}\n```', false],
  ["I will read it.\n<read_file>\n<path>a.txt</path>\n</read_file>", false],
  ["The parser looks for `<tool_call>`:\n```\n<function=name>\n```", true],
])("in ask mode, takes text for the answer unless it is a call: %j", async (text, isAnswer) => {
  const s = await scene(perTurn({ text }, finish("Later.")));
  expect((await s.run({ mode: "ask" })).result).toBe(isAnswer ? text : "Later.");
});
