import { openJournal } from "@troupe/journal";
import {
  byMark,
  cleanEnv,
  describeWithRedis,
  finish,
  freePort,
  inOrder,
  perTurn,
  scratchDir,
  startRedis,
  until,
} from "@troupe/testkit";
import { serve } from "@troupe/workers";
import { describe, expect, it, onTestFinished } from "vitest";
import { createRuntime } from "../src/index.ts";
import { batchScene } from "./batch-scene.ts";
import { startCollector } from "./collector.ts";
import { fanOut, hastyClock, KEY, read, refusal, scene, shell, when, write } from "./scene.ts";

const AGENT = "invoke_agent code";
const CHAT = "chat scripted";
const ERROR = 2;

async function traced(script, env = {}, more = {}) {
  const collector = await startCollector();
  return { collector, s: await scene(script, { env: { ...collector.env, ...env }, ...more }) };
}

const warnings = ({ events }) => events.filter(({ type }) => type === "warning").map(({ message }) => message);

it("sends a tree as one trace, in the terms of the GenAI conventions, and none of its text", async () => {
  const usage = { inputTokens: 10, outputTokens: 5, cacheReadTokens: 100, cacheWriteTokens: 20 };
  const { s, collector } = await traced(
    byMark({
      ONE: perTurn(read("a.txt"), finish("PRIVATE")),
      TWO: perTurn(read("PRIVATE.txt")),
      ROOT: perTurn({ ...fanOut("ONE", "TWO"), text: "PRIVATE", usage }),
    }),
  );
  await s.run({ prompt: "ROOT PRIVATE" });
  await s.runtime.close();

  const child = `${AGENT} > execute_tool new_task > ${AGENT}`;
  const ofChild = [CHAT, CHAT, "execute_tool attempt_completion", "execute_tool read_file"];
  const delegation = [`${AGENT} > execute_tool new_task`, child, ...ofChild.map((name) => `${child} > ${name}`)];
  const ofRoot = [CHAT, CHAT, "execute_tool attempt_completion"].map((name) => `${AGENT} > ${name}`);
  expect(collector.paths()).toEqual([AGENT, ...ofRoot, ...delegation, ...delegation].sort());
  expect(collector.traceIds()).toHaveLength(1);
  expect(collector.named(CHAT)[0]).toMatchObject({
    resource: { "service.name": "troupe" },
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "anthropic",
      "gen_ai.request.model": "scripted",
      "gen_ai.conversation.id": "t",
      "gen_ai.response.finish_reasons": ["tool_call"],
      "gen_ai.usage.input_tokens": 130,
      "gen_ai.usage.output_tokens": 5,
      "gen_ai.usage.cache_read.input_tokens": 100,
      "gen_ai.usage.cache_write.input_tokens": 20,
      "server.address": "127.0.0.1",
    },
  });
  expect(collector.spans.filter(({ status }) => status.code === ERROR)).toMatchObject([
    { attributes: { "gen_ai.tool.name": "read_file", "gen_ai.conversation.id": "t.2", "error.type": "error" } },
  ]);
  expect(collector.requests.map(({ body }) => body).join()).not.toMatch(/PRIVATE|AAA|a\.txt/);
});

it("sends prompts, replies, arguments and results when asked", async () => {
  const capture = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "SPAN_ONLY" };
  const { s, collector } = await traced(perTurn(read("a.txt")), capture);
  await s.run();
  await s.runtime.close();
  const [first, second] = collector.named(CHAT).map(({ attributes }) => attributes);
  expect(JSON.parse(first["gen_ai.system_instructions"])[0].content).toBe(s.model.requests[0].system);
  expect(JSON.parse(first["gen_ai.input.messages"])[0].parts[0].content).toContain("ROOT");
  expect(JSON.parse(first["gen_ai.output.messages"])[0].parts).toMatchObject([{ arguments: { path: "a.txt" } }]);
  expect(JSON.parse(second["gen_ai.input.messages"])[0]).toMatchObject({ role: "tool" });
  expect(collector.named("execute_tool read_file")[0].attributes["gen_ai.tool.call.result"]).toContain("AAA");
});

it("counts a request with its retries as one span", async () => {
  const ports = () => ({ clock: hastyClock });
  const { s, collector } = await traced(inOrder(refusal(500, "oops"), refusal(401, "bad key")), {}, { ports });
  await s.run();
  await s.runtime.close();
  expect(collector.spans).toMatchObject([
    { name: CHAT, events: [{ name: "troupe.request.failed" }], attributes: { "error.type": "outage" } },
    { name: AGENT, status: { code: ERROR }, attributes: { "troupe.status": "failed" } },
  ]);
});

describe("later runs", () => {
  it("join the trace from another runtime, and a tree that only shares the id does not", async () => {
    const { s, collector } = await traced(perTurn(write("c.txt", "C")));
    await s.run({ yes: false });
    await s.runtime.close();
    const later = await s.open();
    await (await later.resume("t", { yes: true })).result;
    await later.close();
    expect(collector.paths().filter((path) => path.endsWith("write_to_file"))).toEqual([
      `${AGENT} > execute_tool write_to_file`,
      `${AGENT} > ${AGENT} > execute_tool write_to_file`,
    ]);
    expect(collector.named(AGENT).map(({ attributes }) => attributes["troupe.status"])).toEqual([
      "blocked",
      "completed",
    ]);
    expect(new Set(collector.spans.map(({ spanId }) => spanId)).size).toBe(collector.spans.length);
    expect(collector.traceIds()).toHaveLength(1);

    const namesake = await scene(perTurn(), { env: collector.env });
    await namesake.run();
    await namesake.runtime.close();
    expect(collector.traceIds()).toHaveLength(2);
  });

  it("send the spans that a killed run left open", async () => {
    const untraced = await scene(perTurn(shell("true")));
    await untraced.run();
    const events = await untraced.runtime.history("t");
    const collector = await startCollector();
    const journal = openJournal(`${untraced.env.TROUPE_HOME}-killed`);
    const lease = await journal.create("t");
    await lease.append(
      events.slice(
        0,
        events.findIndex(({ type }) => type === "call.started"),
      ),
      { sync: false },
    );
    await lease.release();

    const s = await scene(perTurn(), { env: collector.env, ports: () => ({ journal }) });
    await s.resume();
    await s.runtime.close();
    const killed = collector.spans.filter(({ attributes }) => attributes["error.type"] === "killed");
    expect(killed.map(({ name }) => name)).toEqual(["execute_tool execute_command", AGENT]);
    expect(collector.paths().join()).not.toContain("MISSING");
  });
});

describeWithRedis("a worker", () => {
  async function workerWith(variables) {
    const { url: redis } = await startRedis();
    const env = { ...cleanEnv(scratchDir()), ANTHROPIC_API_KEY: KEY, ...variables };
    return { redis, ...(await serve({ env, redis, concurrency: 2, warn() {} })) };
  }

  it("shows in the tree's trace, on the call that it ran", async () => {
    const { redis, id, drain } = await workerWith({});
    onTestFinished(drain);
    const { s, collector } = await traced(perTurn(shell("true")));
    await s.run({ redis });
    await s.runtime.close();
    const remote = collector.spans.filter(({ attributes }) => attributes["troupe.worker.id"] === id);
    expect(remote.map(({ name }) => name)).toEqual(["execute_tool execute_command"]);
    expect(collector.traceIds()).toHaveLength(1);
  });

  it("sends a trace for each row of a batch", async () => {
    const collector = await startCollector();
    const { redis: url, drain } = await workerWith(collector.env);
    onTestFinished(drain);
    const s = await batchScene(perTurn());
    const caller = await createRuntime({ env: s.env, redis: { url } });
    onTestFinished(() => caller.close());
    await s.batch(["a", "b"], {}, caller);
    await until(() => collector.named(AGENT).length === 2);
    expect(collector.traceIds()).toHaveLength(2);
  });
});

it("speaks protobuf by default, and follows the standard variables", async () => {
  const collector = await startCollector();
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/otlp/`,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20abc,x-team=a",
    OTEL_SERVICE_NAME: "nightly",
  };
  const s = await scene(perTurn(), { env });
  await s.run();
  await s.runtime.close();
  const { path, headers, body } = collector.requests.at(-1);
  expect(path).toBe("/otlp/v1/traces");
  expect(headers).toMatchObject({
    "content-type": "application/x-protobuf",
    authorization: "Basic abc",
    "x-team": "a",
  });
  expect(body.toString("latin1")).toMatch(/^\n.*nightly.*invoke_agent code/s);
});

it.each([
  [{ OTEL_SDK_DISABLED: "true" }, []],
  [{ OTEL_TRACES_EXPORTER: "none" }, []],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: " " }, []],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "no url" }, [expect.stringContaining("ENDPOINT is not an http or https URL")]],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, [expect.stringContaining("not grpc")]],
])("sends nothing with %o", async (env, expected) => {
  const { s, collector } = await traced(perTurn(), env);
  expect((await s.run()).status).toBe("completed");
  await s.runtime.close();
  expect([collector.requests, warnings(s)]).toEqual([[], expected]);
});

describe("a collector", () => {
  it.each([
    ["is down", async () => `http://127.0.0.1:${await freePort()}`, "ECONNREFUSED"],
    ["refuses", async () => (await startCollector({ status: 401 })).url, "it answered 401"],
  ])("that %s costs a warning", async (_, address, reason) => {
    const afterWarning = when(() => s.sawEvent("warning"), finish());
    const s = await scene(perTurn(read("a.txt"), afterWarning), {
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: await address() },
    });
    expect((await s.run()).status).toBe("completed");
    expect(warnings(s)).toEqual([expect.stringContaining(reason)]);
  });

  it("that hangs holds up neither the task nor closing, and keeps no connection", async () => {
    const collector = await startCollector({});
    const afterExport = when(() => collector.requests.length > 0, finish());
    const s = await scene(perTurn(read("a.txt"), afterExport), { env: collector.env });
    expect((await s.run()).status).toBe("completed");
    expect(collector.requests[0].open).toBe(true);
    await s.runtime.close();
    await until(() => collector.requests.every(({ open }) => !open));
  });
});

it("marks a review and its decision on the subtask's span, without the reason", async () => {
  const { s, collector } = await traced(byMark({ ONE: perTurn(write("a.txt", "1\n")), ROOT: perTurn(fanOut("ONE")) }));
  const decisions = [{ type: "deny", reason: "PRIVATE" }, { type: "approve" }];
  s.runtime.events$.subscribe(({ type, taskId, reviewId: callId }) => {
    if (type === "review.asked") void s.runtime.send({ type: "decide", taskId, callId, decision: decisions.shift() });
  });
  await s.run({ review: true, onAsk: "wait" });
  await s.runtime.close();
  const events = collector.named(AGENT).flatMap((span) => span.events.filter(({ name }) => name.includes("review")));
  const round = (stringValue) => [
    { name: "troupe.review.asked", attributes: [] },
    { name: "troupe.review.decided", attributes: [{ key: "troupe.decision", value: { stringValue } }] },
  ];
  expect(events).toMatchObject([...round("deny"), ...round("approve")]);
  expect(JSON.stringify(collector.named(AGENT))).not.toContain("PRIVATE");
});
