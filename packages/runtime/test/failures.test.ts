import { openJournal } from "@troupe/journal";
import { byMark, finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { fanOut, hastyClock, KEY, PROVIDERS, read, refusal, scene, shell, when, write } from "./scene.ts";

const hasty = { ports: () => ({ clock: hastyClock }) };
const failuresOf = (s) => s.events.filter(({ type }) => type === "request.failed");

describe.each(PROVIDERS)("through %s", (provider) => {
  it("retries a 500, a dropped stream and one with no final event, running nothing of them", async () => {
    const cut = (how) => ({ reasoning: "HALF", ...write("a.txt", "x"), cut: { after: -3, how } });
    const s = await scene(inOrder(refusal(500, "oops"), cut("drop"), cut("end")), { provider, ...hasty });
    expect(await s.run()).toMatchObject({ status: "completed", usage: { requests: 4 } });
    expect(s.read("a.txt")).toBe("AAA\n");
    expect(new Set(s.model.requests.map(({ raw }) => raw)).size).toBe(1);
    expect(failuresOf(s).map(({ retryInMs }, n) => Math.round(Math.log2(retryInMs / 1000)) === n)).not.toContain(false);
  });

  it("answers an empty reply with a reminder, and takes it for no answer", async () => {
    const s = await scene(perTurn(read("a.txt"), { reasoning: "Hm." }, { text: "ANSWER" }), { provider });
    expect(await s.run({ mode: "ask" })).toMatchObject({ status: "completed", result: "ANSWER" });
    expect(s.model.requests[2].messages.at(-1).text).toContain("Your reply was empty");
  });

  it("goes on without the images that the provider refuses, after a resume too", async () => {
    const s = await scene(
      ({ messages }) => (messages[0].images.length > 0 ? refusal(404, "No endpoints support image input") : finish()),
      { provider },
    );
    const images = [{ type: "image", mediaType: "image/png", base64: "aGk=" }];
    expect(await s.run({ images })).toMatchObject({ status: "completed", usage: { requests: 2 } });
    expect(await s.resume({ message: "More" })).toMatchObject({ status: "completed", usage: { requests: 3 } });
    expect(s.model.requests[2].prompt).toMatch(/image is left out.*No endpoints/);
    expect(s.sawEvent("warning")).toBe(true);
  });

  it("gives up on a stalled stream, and closes its connection", async () => {
    const s = await scene(() => ({ text: "Hm.", cut: { after: 1, how: "stall" } }), { provider });
    const summary = await s.run({ streamTimeoutSeconds: 1, maxRetries: 0 });
    expect(summary).toMatchObject({ status: "failed", error: expect.stringContaining("sent nothing for 1 s") });
    await until(() => s.model.requests.every(({ aborted }) => aborted));
  });
});

it("fails at once, in the provider's words, when a request is refused", async () => {
  const s = await scene(() => refusal(400, "NO-SUCH-MODEL"));
  expect(await s.run()).toMatchObject({ status: "failed", error: expect.stringContaining("NO-SUCH-MODEL") });
  expect(s.model.requests).toHaveLength(1);
});

it("drops reasoning that the provider no longer accepts, and tries once more", async () => {
  const picky = (request) =>
    request.messages[1].reasoning.length > 0
      ? refusal(400, "messages.1.content.0: Invalid `signature` in `thinking` block")
      : finish();
  const s = await scene(
    perTurn({ reasoning: "Signed.", ...use("switch_mode", { mode_slug: "debug", reason: "r" }) }, picky),
  );
  expect(await s.run()).toMatchObject({ status: "completed", mode: "debug", usage: { requests: 3 } });
});

const chatCall = (name, args, more, usage) => ({
  frames: [
    { choices: [{ delta: { tool_calls: [{ function: { name, arguments: JSON.stringify(args) }, ...more }] } }] },
    { choices: [{ finish_reason: "stop" }], usage },
  ],
});

it("drops a refused signature that sits on a call", async () => {
  const signed = chatCall("read_file", { path: "a.txt" }, { extra_content: { google: { thought_signature: "OLD" } } });
  const picky = ({ raw }) => (raw.includes('"OLD"') ? refusal(400, "Corrupted thought signature.") : finish());
  const s = await scene(perTurn(signed, picky), { provider: "gemini", env: { GEMINI_API_KEY: KEY } });
  expect(await s.run()).toMatchObject({ status: "completed", usage: { requests: 3 } });
  expect(s.model.requests[0].raw).not.toContain("exclusiveMinimum");
});

it("keeps to a limit on cost by OpenRouter's own bill, for a model with no known price", async () => {
  const bill = { prompt_tokens: 9, cost: 0.25, is_byok: false };
  const script = ({ turn }) => chatCall("read_file", { path: `${turn}.txt` }, {}, bill);
  const s = await scene(script, { provider: "openrouter", env: { OPENROUTER_API_KEY: KEY } });
  expect(await s.run({ maxCostUsd: 0.5 })).toMatchObject({ status: "over_budget", usage: { costUsd: 0.5 } });
});

it("holds back every task on a provider that answers one with 429", async () => {
  const busy = refusal(429, "slow down", { headers: { "retry-after": "1" } });
  const script = byMark({
    ONE: inOrder(busy),
    TWO: perTurn(when(() => s.sawEvent("request.failed"), read("a.txt"))),
    ROOT: perTurn(fanOut("ONE", "TWO")),
  });
  const s = await scene(script);
  await s.run();
  const sent = s.events.filter(({ type, taskId }) => type === "request.sent" && taskId === "t.2");
  expect(sent[1].at - failuresOf(s)[0].at).toBeGreaterThanOrEqual(990);
});

it.each([
  ["a bad key", refusal(401, "KEY-REVOKED"), "KEY-REVOKED"],
  ["retries that run out", refusal(503, "DOWN"), "DOWN"],
])("stops the tree on %s without failing its children, and resume continues each", async (_, outage, words) => {
  let down = true;
  const child = (name) => perTurn(write(name, "x"), () => (down ? outage : finish()));
  const s = await scene(
    byMark({ ONE: child("1.txt"), TWO: child("2.txt"), ROOT: perTurn(fanOut("ONE", "TWO")) }),
    hasty,
  );
  const stopped = await s.run({ maxRetries: 2 });
  expect(stopped).toMatchObject({ status: "failed", error: expect.stringContaining(words) });
  expect(stopped.children.map(({ status }) => status)).toEqual(["interrupted", "interrupted"]);
  down = false;
  expect((await s.resume({ streamTimeoutSeconds: 86_400 })).children.map(({ status }) => status)).toEqual([
    "completed",
    "completed",
  ]);
  expect([s.has("1.txt"), s.has("2.txt"), s.of("ROOT").length]).toEqual([true, true, 2]);
});

it("stops before an effect whose intent cannot be journalled, and goes on when there is room again", async () => {
  let full = true;
  const journalIn = (home) => {
    const journal = openJournal(home);
    const create = journal.create.bind(journal);
    journal.create = async (rootId) => {
      const lease = await create(rootId);
      const append = (events, options) =>
        full && events.some(({ type }) => type === "call.started")
          ? Promise.reject(new Error("database or disk is full"))
          : lease.append(events, options);
      return { ...lease, append };
    };
    return { journal };
  };
  const s = await scene(perTurn(shell("echo x >> n.txt")), { ports: journalIn });
  expect(await s.run()).toMatchObject({ status: "failed", error: expect.stringContaining("disk is full") });
  expect(s.has("n.txt")).toBe(false);
  full = false;
  expect((await s.resume()).status).toBe("completed");
  expect(s.read("n.txt")).toBe("x\n");
});

describe("budgets", () => {
  const endless = (request) => ({ ...shell(`echo ${request.turn}`), usage: { inputTokens: 900, outputTokens: 100 } });
  const priced = { settings: { models: { scripted: { price: { input: 1000, output: 1000 } } } } };

  it.each([{ maxRequests: 3 }, { maxTotalTokens: 2500 }, { maxCostUsd: 2.5 }])(
    "holds %o over a tree's whole life",
    async (budget) => {
      const s = await scene(endless, priced);
      expect(await s.run(budget)).toMatchObject({ status: "over_budget", usage: { requests: 3, costUsd: 3 } });
      expect(await s.resume()).toMatchObject({ status: "over_budget", usage: { requests: 3 } });
    },
  );

  it("interrupts a command when time is up", async () => {
    const s = await scene(perTurn(shell("sleep 600")));
    expect(await s.run({ maxTimeSeconds: 1 })).toMatchObject({ status: "over_budget" });
  });

  it("has no cost for an unpriced model, and refuses to limit it", async () => {
    const s = await scene(perTurn());
    await expect(s.run({ maxCostUsd: 1 })).rejects.toThrow(/needs a price/);
    expect((await s.run()).usage.costUsd).toBeNull();
  });
});

it.each([
  [{ prompt: " \n" }, /prompt: it is empty/],
  [{ mode: "poet" }, /Unknown mode "poet"/],
  [{ provider: "acme" }, /Unknown provider "acme"/],
  [{ workspace: "/no/such/folder" }, /does not exist/],
  [{ id: "a/b" }, /Invalid id/],
  [{ maxParalel: 2 }, /maxParalel/],
])("refuses %o, and stores nothing", async (options, message) => {
  const s = await scene(perTurn());
  await expect(s.start(options)).rejects.toMatchObject({ name: "UsageError", message: expect.stringMatching(message) });
  expect(await s.runtime.list()).toEqual([]);
});
