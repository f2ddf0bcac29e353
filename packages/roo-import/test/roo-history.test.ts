import { callsOf, foldTree, JournalEvent, type Message, summarise, taskOf, textOf } from "@troupe/protocol";
import { seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { type Files, scene } from "../../project/test/scene.ts";
import { readRooHistory } from "../src/index.ts";
import { asked, model, result, task, text, use, user } from "./roo-storage.ts";

/** The first tree in a storage folder with these files, as the journal would give it back. */
async function imported(files: Files) {
  const [first] = await readRooHistory([scene(files).root]);
  if (!first) throw new Error("No task was found");
  const { events, notes } = await first.read("/fallback");
  const stored = events.map((event, index) => JournalEvent.parse({ ...event, seq: index + 1 }));
  const tree = foldTree(first.id, stored);
  const said = stored.flatMap((event) => (event.type === "message.queued" ? event.text : []));
  return {
    tree,
    notes,
    said,
    stored,
    root: taskOf(tree, first.id),
    summary: summarise(tree, first.id, { held: false }),
  };
}

const seen = (messages: readonly Message[]) => JSON.stringify(messages).match(/[A-Z]+-\d/g);
const done = (words: string) => model(use("end", "attempt_completion", { result: words }));
const look = (id: string) => [model(use(id, "read_file", { path: id })), user(result(id, `READ-${id}`))];

it("carries over a finished task: turns, images, feedback, todos and cost", async () => {
  const picture = { type: "image", source: { type: "base64", media_type: "image/png", data: "AA==" } };
  const todos = [{ id: "1", content: "test it", status: "pending" }];
  const messages = [
    { ...asked("Fix it"), ts: 500 },
    { type: "reasoning", encrypted_content: "opaque", summary: [] },
    model({ type: "thinking", thinking: "Hm", signature: "SIGNED" }, use("a", "read_file"), {
      type: "thoughtSignature",
    }),
    user(result("a", [text("A picture"), picture])),
    done("Fixed"),
    user(result("end", "<user_message>\nAnd test it\n</user_message>")),
    done("Tested"),
  ];
  const { root, summary, said } = await imported({
    ...task("t", messages, { mode: "debug", tokensIn: 100, tokensOut: 7, cacheReads: 60, totalCost: 0.5 }),
    "tasks/t/ui_messages.json": [{ type: "ask", ask: "tool", text: JSON.stringify({ tool: "updateTodoList", todos }) }],
  });
  expect(summary).toMatchObject({
    ...{ title: "Fix it", status: "completed", result: "Tested", mode: "debug", workspace: "/shop" },
    ...{ createdAt: 500, updatedAt: 1000 },
    usage: { requests: 3, inputTokens: 40, outputTokens: 7, cacheReadTokens: 60, costUsd: 0.5 },
  });
  expect(said).toEqual(["Fix it", "And test it"]);
  expect(root.todos).toEqual([{ text: "test it", status: "pending" }]);
  expect(root.messages[2]).toMatchObject({
    results: [{ callId: "a", text: "A picture", images: [{ base64: "AA==" }] }],
  });
  expect(JSON.stringify(root.messages)).not.toMatch(/SIGNED|opaque/);
});

it("turns an old task's XML into calls, and reads the rest from its conversation", async () => {
  const details = text(
    "<environment_details>\n# Current Mode\n<slug>debug</slug>\n# Current Working Directory (/old (1)) Files\n",
  );
  const { root, summary } = await imported({
    "tasks/t/claude_messages.json": [
      user(text("<task>\nMend the page\n</task>"), details),
      {
        role: "assistant",
        content: "Looking.\n<read_file>\n<args>\n<file>\n<path>a.html</path>\n</file>\n</args>\n</read_file>",
      },
      user(text("[read_file for 'a.html'] Result:"), text("1 | old"), details),
      model(
        text("<write_to_file>\n<path>a.html</path>\n<content>\n<content>&amp;</content>\n</content>\n</write_to_file>"),
      ),
      user(text("[write_to_file for 'a.html'] Result:"), text("Saved")),
      model(text("<attempt_completion>\n<result>\nMended\n</result>\n</attempt_completion>")),
    ],
    "tasks/t/ui_messages.json": [{ say: "api_req_started", text: '{"tokensIn":4,"cacheReads":90,"cost":0}' }],
  });
  expect(summary).toMatchObject({ title: "Mend the page", result: "Mended", mode: "debug", workspace: "/old (1)" });
  expect(summary.usage).toMatchObject({ inputTokens: 4, cacheReadTokens: 90, costUsd: null });
  expect(root.messages.slice(1, 4)).toMatchObject([
    { blocks: [text("Looking."), { name: "read_file", args: { path: "a.html" } }] },
    { results: [{ text: "[read_file for 'a.html'] Result:\n1 | old" }], parts: [details] },
    { blocks: [{ name: "write_to_file", args: { path: "a.html", content: "<content>&amp;</content>" } }] },
  ]);
});

it("leaves XML that a native task only spoke of as text", async () => {
  const talk = text("Like so: <read_file><path>a</path></read_file>");
  const { root } = await imported(task("t", [asked("x"), ...look("1"), model(talk), asked("thanks")]));
  expect(root.messages[3]).toMatchObject({ blocks: [talk] });
});

it("never leaves a command to be run again, and keeps a stray result as text", async () => {
  const run = (id: string) => model(use(id, "execute_command", { command: "deploy" }));
  const { root, summary } = await imported(
    task("t", [asked("x"), run("a"), user(result("gone", "STRAY-1")), run("a")]),
  );
  expect(root.messages[2]).toMatchObject({ results: [{ callId: "a", isError: true }], parts: [text("STRAY-1")] });
  expect(root.reply?.calls).toMatchObject([{ call: { id: "a_1" }, outcome: { status: "interrupted" } }]);
  expect(summary.status).toBe("interrupted");
});

const marked = (marks: object, messages: object[]) => messages.map((message) => ({ ...message, ...marks }));
const summaryOf = (message: object) => ({ ...message, isSummary: true, condenseId: "c" });
const marker = { ...user(text("[hidden]")), isTruncationMarker: true, truncationId: "h" };
const [condensed, truncated] = [{ condenseParent: "c" }, { truncationParent: "h" }];

it.each([
  [
    "a summary",
    [...marked(condensed, look("1")), summaryOf(user(text("SUM-1"))), asked("MORE-1"), ...look("2")],
    ["SUM-1", "MORE-1", "READ-2"],
  ],
  ["an older summary", [...look("1"), summaryOf(model(text("SUM-1"))), ...look("2")], ["SUM-1", "READ-2"]],
  ["a summary at the very end", [...look("1"), summaryOf(user(text("SUM-1")))], ["SUM-1"]],
  ["a truncation", [...marked(truncated, look("1")), marker, ...look("2")], ["READ-2"]],
  [
    "both",
    [summaryOf(user(text("SUM-1"))), ...marked(truncated, look("1")), marker, ...look("2")],
    ["SUM-1", "READ-2"],
  ],
  ["a summary that was rewound", [...marked(condensed, look("1")), ...look("2")], ["READ-1", "READ-2"]],
])("shows the model what Roo Code did after %s, and journals everything", async (_, turns, visible) => {
  const { root, stored } = await imported(task("t", [asked("GOAL-1"), ...turns, model(text("So."))]));
  expect(seen(root.messages)).toEqual(["GOAL-1", ...visible]);
  expect(JSON.stringify(stored)).toContain("READ-1");
});

it("nests subtasks, and keeps waiting for the one that was running", async () => {
  const delegate = (id: string, message: string) => model(use(id, "new_task", { mode: "code", message }));
  const child = { parentTaskId: "top" };
  const { summary, root, notes } = await imported({
    ...task("top", [
      asked("Plan"),
      delegate("a", "reworded"),
      user(result("a", "Subtask kid-a completed.")),
      delegate("b", "Two"),
    ]),
    ...task("kid-a", [asked("One"), done("Did one")], child),
    ...task("kid-b", [asked("Two"), ...look("1")], child),
    ...task("kid-c", [asked("Stray")], child),
    ...task("kid-d", [], child),
  });
  expect(summary.children.map(({ id, title, status }) => [id.slice(root.id.length), title, status])).toEqual([
    [".1", "One", "completed"],
    [".2", "Two", "interrupted"],
    [".3", "Stray", "interrupted"],
  ]);
  expect(root.reply?.calls).toEqual([{ call: expect.objectContaining({ id: "b" }), childId: `${root.id}.2` }]);
  expect(notes.pop()).toBe("its folder /shop is not here, and it can be resumed only there");
  expect(notes).toEqual([expect.stringMatching(/kid-d is left out.*no conversation/)]);
});

it("lists roots oldest first, whatever became of their parents or their files", async () => {
  const { root } = scene({
    ...task("orphan", [asked("x")], { ts: 3, parentTaskId: "deleted" }),
    ...task("loop", [asked("x")], { ts: 2, parentTaskId: "loop" }),
    "tasks/torn/api_conversation_history.json": '[{"role":',
    "tasks/_index.json": { version: 1, entries: [{ id: "torn", ts: 1 }] },
  });
  const trees = await readRooHistory([root, root]);
  expect(trees.map(({ rooId }) => rooId)).toEqual(["torn", "loop", "orphan"]);
  await expect(trees[0]?.read("/w")).rejects.toThrow(/api_conversation_history\.json cannot be read/);
});

it("makes of any conversation one that a provider accepts", async () => {
  const id = fc.constantFrom("a", "b", "");
  const words = fc.constantFrom("hi", " ", "<read_file><path>a</path></read_file>", "[read_file] Result:").map(text);
  const call = fc.tuple(id, fc.constantFrom("read_file", "new_task", "attempt_completion", "a.b"));
  const block = fc.oneof(
    words,
    call.map(([one, name]) => use(one, name, { result: "r" })),
    id.map((one) => result(one, one)),
  );
  const message = fc
    .tuple(
      fc.constantFrom(user, model),
      fc.array(block, { maxLength: 3 }),
      fc.constantFrom({}, {}, {}, {}, truncated, marker, summaryOf({})),
    )
    .map(([role, blocks, marks]) => ({ ...role(...blocks), ...marks }));
  const property = fc.asyncProperty(fc.array(message, { minLength: 1, maxLength: 10 }), async (messages) => {
    const { root } = await imported(task("t", messages));
    const ids: string[] = [];
    let open: string[] = [];
    for (const [index, one] of root.messages.entries()) {
      expect(one.role).toBe(index % 2 === 0 ? "user" : "assistant");
      if (one.role === "user") {
        expect(one.results.map(({ callId }) => callId)).toEqual(open);
        expect(open.length > 0 || textOf(one.parts).trim()).toBeTruthy();
      } else {
        open = callsOf(one.blocks).map((made) => made.id);
        ids.push(...open);
        for (const { name } of callsOf(one.blocks)) expect(name).toMatch(/^[\w-]+$/);
      }
    }
    expect([...new Set(ids)].filter(Boolean)).toEqual(ids);
    expect(root.reply?.calls.filter(({ outcome }) => !outcome) ?? []).toEqual([]);
    expect(root.queued).toEqual([]);
  });
  await fc.assert(property, seeded(11, 200));
});

const json = JSON.stringify;

it.each([
  [json({ status: "denied", feedback: "keep it" }), "denied"],
  [json({ status: "error", type: "access_denied", path: "build" }), "denied"],
  [json({ status: "error", error: "No shell" }), "error"],
  [`${json({ status: "approved", feedback: "go" })}\n\n${json({ status: "error" })}`, "error"],
  ["The user denied this operation.", "denied"],
  ["The tool execution failed with the following error:\n<error>x</error>", "error"],
  [`${json({ status: "approved", feedback: "go" })}\n\nRemoved.`, "ok"],
  [`Output:\n${json({ status: "error" })}`, "ok"],
])("takes the result %j as %s, also for a call in XML", async (answer, status) => {
  const native = [model(use("c", "execute_command", { command: "rm -r build" })), user(result("c", answer))];
  const xml = [
    model(text("<execute_command>\n<command>rm -r build</command>\n</execute_command>")),
    user(text("[execute_command for 'rm -r build'] Result:"), text(answer)),
  ];
  for (const exchange of [native, xml]) {
    const { stored } = await imported(task("t", [asked("Tidy"), ...exchange]));
    expect(stored.find((event) => event.type === "call.settled")?.outcome.status).toBe(status);
  }
});

it("does not complete a task whose completion Roo Code rejected", async () => {
  const rejection = user(result("end", json({ status: "error", error: "Todos are open." })));
  expect((await imported(task("t", [asked("Tidy"), done("Tidy."), rejection]))).summary.status).toBe("interrupted");
});

it("finds a child's result in its parent's record, and does not take it for the parent's", async () => {
  const record = { status: "completed", completedByChildId: "c", completionResultSummary: "The child's." };
  const { summary } = await imported({
    ...task("p", [asked("Lead"), ...look("a")], record),
    ...task("c", [asked("Help"), ...look("b")], { status: "completed", parentTaskId: "p" }),
  });
  expect([summary.result, summary.children[0]?.result]).toEqual(["(Its result was lost.)", "The child's."]);
});
