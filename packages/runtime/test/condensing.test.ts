import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { finish, perTurn, use } from "@troupe/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { hastyClock, PROVIDERS, read, refusal, scene, together } from "./scene.ts";

const files = Object.fromEntries(
  Array.from({ length: 12 }, (_, n) => [`f${n}.txt`, `words of file ${n}\n`.repeat(300)]),
);
const overflow = refusal(400, "prompt is too long: 30000 tokens > 20000 maximum", { code: "context_length_exceeded" });
const asksForSummary = (request) => request.messages.at(-1).text.includes("<condense_request>");

/** Notes a todo, reads every file and finishes, on a server that refuses more than `limit` tokens. */
function longTask(summary, limit = 16_000, tooLong = overflow) {
  const replies = [use("update_todo_list", { todos: "[ ] TODO-1" }), ...Object.keys(files).map(read)];
  return (request) => {
    if (request.raw.length / 4 > limit) return tooLong;
    return asksForSummary(request) ? summary(request) : (replies.shift() ?? finish());
  };
}

describe.each(PROVIDERS)("through %s", (provider) => {
  it("summarises before the window fills, and keeps the task, its todos and the latest turn", async () => {
    const s = await scene(
      longTask(() => ({ text: "SUM-1" })),
      { files, provider },
    );
    expect((await s.run({ contextWindow: 16_000 })).status).toBe("completed");
    expect(s.sawEvent("request.failed")).toBe(false);
    // The last request only reminds it of its open todo.
    const { prompt, raw, results } = s.model.requests.at(-2);
    expect(prompt).toMatch(/^<user_message>\nROOT[\s\S]*SUM-1[\s\S]*TODO-1/);
    expect([raw.includes("words of file 0"), results[0].includes("words of file 11")]).toEqual([false, true]);
    expect(JSON.stringify(await s.runtime.history("t"))).toContain("words of file 0");
  });
});

it("summarises when the provider says that the window is full, with the model that the settings name", async () => {
  const settings = { profiles: { cheap: { model: "small" } }, condense: { profile: "cheap" } };
  const s = await scene(
    longTask(({ model }) => ({ text: `BY-${model}` })),
    { files, settings },
  );
  expect((await s.run({ contextWindow: 24_000 })).status).toBe("completed");
  expect(s.model.requests.at(-1)).toMatchObject({ model: "scripted", prompt: expect.stringContaining("BY-small") });
  // Each request that the server accepted can be made again from the journal, those for a summary too.
  const sent = s.events.filter(({ type }) => type === "request.sent");
  const rebuilt = await Promise.all(sent.map(({ seq }) => s.runtime.wireRequest("t", seq)));
  expect(rebuilt.map(({ body }) => body)).toEqual(s.model.requests.map(({ raw }) => raw));
  await expect(s.runtime.wireRequest("t", 1)).rejects.toThrow("Event 1 is no request of the task t.");
});

it("overflows only once on a server that names its window", async () => {
  const s = await scene(
    longTask(() => ({ text: "SUM-1" }), 12_000, refusal(400, "This model's maximum context length is 12000 tokens")),
    { files },
  );
  expect((await s.run()).status).toBe("completed");
  expect(s.events.filter(({ type }) => type === "request.failed")).toHaveLength(1);
  expect(s.model.requests.filter(asksForSummary).length).toBeGreaterThan(1);
});

it("hides the oldest turns when the provider refuses to sum them up, and keeps the summary before it", async () => {
  const summaries = [{ text: "SUM-1" }];
  const s = await scene(
    longTask(() => summaries.shift() ?? refusal(400, "no")),
    { files },
  );
  expect((await s.run({ contextWindow: 10_000 })).status).toBe("completed");
  expect(s.model.requests.at(-1).prompt).toMatch(/ROOT[\s\S]*SUM-1[\s\S]*hidden/);
});

it.each([500, 401])("pauses when a summary meets a %i, and hides nothing", async (status) => {
  let summary = refusal(status, "no");
  const s = await scene(
    longTask(() => summary),
    { files, ports: () => ({ clock: hastyClock }) },
  );
  expect((await s.run({ contextWindow: 16_000, maxRetries: 1 })).status).toBe("failed");
  expect(s.sawEvent("history.condensed")).toBe(false);
  const before = s.model.requests.length;
  summary = { text: "SUM-1" };
  expect((await s.resume()).status).toBe("completed");
  expect(s.model.requests[before].raw).toContain("words of file 0");
  expect(s.model.requests.at(-1).prompt).toContain("SUM-1");
});

it("keeps the summary and what the user added across a resume, and sends no old turn again", async () => {
  const s = await scene(
    longTask(() => ({ text: "SUM-1" })),
    { files },
  );
  await s.run({ contextWindow: 16_000, maxRequests: 2 });
  await s.resume({ message: "FEEDBACK-1", maxRequests: 13 });
  await s.resume({ maxRequests: 99 });
  const { prompt, raw } = s.model.requests.at(-1);
  expect(prompt).toMatch(/SUM-1[\s\S]*FEEDBACK-1/);
  expect(raw).not.toContain("words of file 0");
});

it("keeps the calls of a turn with their results", async () => {
  const crowded = { ...together(read("a.txt"), read("b.txt"), read("f0.txt")), usage: { inputTokens: 95_000 } };
  const replies = [read("f1.txt"), crowded];
  const s = await scene((request) => (asksForSummary(request) ? { text: "SUM-1" } : (replies.shift() ?? finish())), {
    files,
  });
  await s.run({ contextWindow: 100_000 });
  expect(s.model.requests.at(-1)).toMatchObject({ prompt: expect.stringContaining("SUM-1"), results: { length: 3 } });
});

it("gets its summary although the provider refuses the reasoning in it", async () => {
  const replies = [
    { reasoning: "Signed.", ...read("f1.txt") },
    { ...read("a.txt"), usage: { inputTokens: 95_000 } },
  ];
  const summarise = ({ messages }) =>
    messages[1].reasoning.length > 0 ? refusal(400, "Invalid `signature` in `thinking` block") : { text: "SUM-1" };
  const s = await scene((request) => (asksForSummary(request) ? summarise(request) : (replies.shift() ?? finish())), {
    files,
  });
  await s.run({ contextWindow: 100_000 });
  expect(s.model.requests.at(-1).prompt).toContain("SUM-1");
});

it("repeats the skills that were loaded after every summary, and names one that is too long", async () => {
  const skills = { called: "RULE-1", slashed: "RULE-2", long: "RULE-3 ".repeat(900) };
  const skillFiles = Object.entries(skills).map(([name, body]) => [
    `.roo/skills/${name}/SKILL.md`,
    `---\nname: ${name}\ndescription: Rules\n---\n${body}\n`,
  ]);
  const loads = [use("skill", { skill: "called" }), use("skill", { skill: "long" })];
  const task = longTask(() => ({ text: "SUM-1" }));
  const s = await scene((request) => loads.shift() ?? task(request), {
    files: { ...files, ...Object.fromEntries(skillFiles) },
  });
  await s.run({ contextWindow: 12_000, maxRequests: 2 });
  await s.resume({ message: "/slashed", maxRequests: 99 });
  expect(s.model.requests.filter(asksForSummary).length).toBeGreaterThan(1);
  const { prompt, raw } = s.model.requests.at(-1);
  expect(prompt).toMatch(/RULE-1[\s\S]*RULE-2[\s\S]*Load one again.*: long/);
  expect(raw.match(/RULE-\d/g)).toHaveLength(2);
});

it("gives up after a few attempts when nothing fits", async () => {
  const s = await scene(() => overflow);
  expect(await s.run()).toMatchObject({ status: "failed", error: expect.stringContaining("too long") });
  expect(s.model.requests.length).toBeLessThan(8);
});

it("stops before Ollama would cut the conversation, and goes on once its window has been raised", async () => {
  const s = await scene(perTurn(read("f0.txt"), read("f1.txt")), { files, provider: "ollama" });
  let context_length = 4096;
  const ollama = createServer((request, response) => {
    if (request.url === "/api/ps") response.end(JSON.stringify({ models: [{ name: "scripted", context_length }] }));
    else request.pipe(forward(s.model.url + request.url, { method: "POST" }, (reply) => reply.pipe(response)));
  });
  await once(ollama.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => ollama.close().closeAllConnections());
  const stopped = await s.run({ baseUrl: `http://127.0.0.1:${ollama.address().port}/v1` });
  expect(stopped).toMatchObject({ status: "failed", error: expect.stringContaining("OLLAMA_CONTEXT_LENGTH") });
  context_length = 32_768;
  expect(await s.resume()).toMatchObject({ status: "completed", usage: { requests: 3 } });
});
