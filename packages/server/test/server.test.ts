import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { createRuntime } from "@troupe/runtime";
import { cleanEnv, finish, perTurn, scratchDir, startModel, until, use } from "@troupe/testkit";
import { describe, expect, it, onTestFinished } from "vitest";
import { startServer } from "../src/index.ts";

async function scene(script = () => finish(), options = {}) {
  const model = await startModel(script);
  const home = scratchDir();
  const env = { ...cleanEnv(home), TROUPE_HOME: home, ANTHROPIC_API_KEY: "sk-test-not-a-key" };
  const runtime = await createRuntime({ env });
  const workspace = scratchDir({ "a.txt": "A", "secret.txt": "S", ".rooignore": "secret.txt" });
  const defaults = { workspace, provider: "anthropic", model: "scripted", baseUrl: model.url };
  const server = await startServer({ runtime, env, defaults, ...options });
  onTestFinished(() => server.close().then(() => runtime.close()));
  const url = new URL(server.url);
  const authorization = `Bearer ${url.searchParams.get("token")}`;

  const open = (path, { body, method = body ? "POST" : "GET", headers = { authorization } } = {}) =>
    new Promise((resolve, reject) => {
      request(new URL(path, url), { method, headers, agent: false }, resolve)
        .on("error", reject)
        .end(typeof body === "object" ? JSON.stringify(body) : body);
    });
  async function ask(path, more) {
    const response = await open(path, more);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  /** The events of a stream so far. */
  function gather(response) {
    let lines = "";
    response.setEncoding("utf8").on("data", (piece) => {
      lines += piece;
    });
    response.on("error", () => {});
    return () =>
      lines
        .split("\n")
        .slice(0, -1)
        .flatMap((line) => JSON.parse(line).events);
  }
  const start = () => runtime.start({ ...defaults, id: "t", prompt: "ROOT", yes: true });
  return { model, runtime, env, defaults, url, authorization, open, ask, gather, start };
}

describe("who is let in", () => {
  it("needs the token as a header, and neither sets nor takes a cookie", async () => {
    const { ask, url } = await scene();
    const cookie = `troupe-${url.port}=${url.searchParams.get("token")}`;
    for (const headers of [{}, { authorization: "Bearer wrong" }, { cookie }]) {
      expect((await ask(`/api/tasks${url.search}`, { headers })).status).toBe(401);
    }
    expect((await ask(url.href, { headers: {} })).headers["set-cookie"]).toBeUndefined();
    expect((await ask("/api/tasks")).status).toBe(200);
  });

  it("answers only to its own names, and only its own page", async () => {
    const { ask, url, authorization } = await scene(undefined, { allowedHosts: ["box.test"] });
    const statusWith = async (headers) => (await ask("/api/tasks", { headers: { authorization, ...headers } })).status;
    for (const host of ["example.test", "localhost.example.test", "192.0.2.1"])
      expect(await statusWith({ host })).toBe(403);
    for (const origin of ["null", "http://127.0.0.1:1", "https://example.test"])
      expect(await statusWith({ origin })).toBe(403);
    expect(await statusWith({ origin: url.origin })).toBe(200);
    expect(await statusWith({ host: "localhost:9", origin: "http://localhost:9" })).toBe(200);
    expect(await statusWith({ host: "box.test", origin: "https://box.test" })).toBe(200);
  });

  it("lets nobody frame the page but those who are named", async () => {
    const policyOf = async (options) =>
      (await (await scene(undefined, options)).ask("/")).headers["content-security-policy"];
    expect(await policyOf({})).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/);
    expect(await policyOf({ frameAncestors: ["vscode-webview:"] })).toMatch(/frame-ancestors vscode-webview:$/);
  });

  it("names a port that is taken", async () => {
    const { runtime, url } = await scene();
    await expect(startServer({ runtime, port: Number(url.port) })).rejects.toThrow("the port is in use");
  });
});

it("refuses bad requests with their cause, and runs nothing", async () => {
  const { ask, model, authorization } = await scene();
  const refusals = [
    ["/api/tasks", { body: "{" }, "not JSON"],
    ["/api/tasks", { body: { prompt: " " } }, "it is empty"],
    ["/api/tasks", { body: { prompt: "x", baseUrl: "http://127.0.0.1:1" } }, "baseUrl"],
    ["/api/tasks", { body: { prompt: "x", trust: true } }, "trust"],
    ["/api/tasks", { body: { prompt: "x", mode: "nothing" } }, "nothing"],
    [
      "/api/tasks",
      { body: { prompt: "x", images: [{ type: "image", mediaType: "image/png", base64: "aGk=" }] } },
      "not a PNG",
    ],
    ["/api/commands", { body: { type: "decide", taskId: "t" } }, "callId"],
    ["/api/tasks/t/events?after=-1", {}, "after"],
    ["/api/tasks/t/events", {}, "no task with the id t"],
    ["/api/settings", { method: "PATCH", body: { maxParallel: 0 } }, "maxParallel"],
    ["/api/settings", { method: "PATCH", body: { setup: "make" } }, "setup"],
  ];
  for (const [path, options, cause] of refusals) {
    expect(await ask(path, options)).toMatchObject({ status: 400, body: expect.stringContaining(cause) });
  }
  const headers = { authorization, "content-length": String(2 ** 30) };
  expect((await ask("/api/tasks", { method: "POST", headers })).status).toBe(413);
  expect(model.requests).toEqual([]);
});

it("offers no ignored file for a mention", async () => {
  const { ask } = await scene();
  expect(JSON.parse((await ask("/api/files")).body).filter((name) => name.endsWith(".txt"))).toEqual(["a.txt"]);
});

describe("the event stream", () => {
  it("goes on from any sequence number", async () => {
    const { open, gather, start, runtime } = await scene();
    await (await start()).result;
    const history = await runtime.history("t");
    const events = gather(await open("/api/tasks/t/events?after=7"));
    await until(() => events().length > 0);
    expect(events()).toEqual(history.slice(7));
  });

  it("gives a reader that comes in the middle of a reply its start, once", async () => {
    const words = "one two three four five six seven eight nine ten";
    const { open, gather, start } = await scene(() => ({
      text: words,
      deltaSize: 4,
      frameDelayMs: 30,
      cut: { after: -3, how: "stall" },
    }));
    const run = await start();
    await new Promise((resolve) => run.events$.subscribe(({ type }) => type === "text.delta" && resolve()));
    const events = gather(await open("/api/tasks/t/events"));
    const said = () =>
      events()
        .flatMap((event) => (event.type === "text.delta" ? event.text : []))
        .join("");
    await until(() => said().endsWith("ten"));
    expect(said()).toBe(words);
  });

  it("holds up no task for a reader that does not read, and loses it nothing", async () => {
    const long = { text: "word ".repeat(400_000), deltaSize: 100_000, ...use("read_file", { path: "a.txt" }) };
    const s = await scene(
      perTurn({ ...long, usage: { inputTokens: 1, outputTokens: 1 } }, finish("x".repeat(4_000_000))),
    );
    const run = await s.start();
    const unread = await s.open("/api/tasks/t/events");
    expect((await run.result).status).toBe("completed");
    const history = await s.runtime.history("t");
    const events = s.gather(unread);
    await until(() => events().at(-1)?.type === "run.ended");
    expect(events().flatMap(({ seq }) => seq ?? [])).toEqual(history.map(({ seq }) => seq));
  });
});

it("applies and undoes the rows of a batch that the page picks", async () => {
  const { ask, runtime, defaults } = await scene(perTurn(use("write_to_file", { path: "a.txt", content: "B" })));
  await (await runtime.batches.start({ ...defaults, id: "b", glob: ["a.txt"], prompt: "{{file}}", yes: true })).result;
  expect((await ask("/api/batches/b/apply", { body: { only: ["nobody"] } })).status).toBe(400);
  for (const [action, applied] of Object.entries({ apply: 1, undo: 0 })) {
    expect((await ask(`/api/batches/b/${action}`, { body: { only: ["a.txt"] } })).status).toBe(202);
    await until(async () => (await runtime.batches.status("b")).status !== "running");
    expect((await runtime.batches.status("b")).counts.applied).toBe(applied);
  }
});

it("lists the models of the server that a task would reach, and of no address that the page names", async () => {
  const { ask, model } = await scene();
  model.listed = ["served-one"];
  for (const query of ["", "?provider=anthropic"])
    expect((await ask(`/api/models${query}`)).body).toBe('["served-one"]');
  for (const query of [`baseUrl=${model.url}`, "provider=openai", "profile=none"]) {
    expect((await ask(`/api/models?${query}`)).status).toBe(400);
  }
});

it("sends no key to a server that the page names", async () => {
  const env = { HOME: scratchDir(), OPENAI_API_KEY: "sk-test-not-a-key" };
  const { ask } = await scene(undefined, { env });
  const local = createServer(({ headers }, response) =>
    response.end(JSON.stringify([{ id: headers.authorization ?? "keyless" }])),
  );
  onTestFinished(() => void local.close());
  await once(local.listen(0, "127.0.0.1"), "listening");
  const body = { provider: "openai-compatible", baseUrl: `http://127.0.0.1:${local.address().port}` };
  expect((await ask("/api/local-models", { body })).body).toBe('["keyless"]');
});

it("names what overrides a saved setting", async () => {
  const home = scratchDir({ "config.json": '{ "model": "mine", "maxParallel": 9, "maxCostUsd": 3, "mode": "ask" }' });
  const workspace = scratchDir({ ".troupe/config.json": '{ "maxParallel": 2 }' });
  const env = { HOME: scratchDir(), TROUPE_HOME: home, TROUPE_MODEL: "other" };
  const { ask } = await scene(undefined, { env, defaults: { workspace, maxCostUsd: 1, mode: "ask" } });
  expect(JSON.parse((await ask("/api/settings")).body).overrides).toEqual({
    model: { by: "environment", value: "other" },
    maxParallel: { by: "project", value: "2" },
    maxCostUsd: { by: "flag", value: "1" },
  });
});
