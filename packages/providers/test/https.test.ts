import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { type Reply, scratchDir, startModel, until } from "@troupe/testkit";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { KEY, PROTOCOLS, scene, serve } from "./harness.ts";

const KEYS = { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY };
const skipped = spawnSync("openssl", ["version"]).status !== 0 && !process.env.CI;
if (skipped) console.warn("SKIPPED: the tests of TLS need openssl.");

/** A scripted model behind a certificate that it signed itself. */
async function secureModel(reply: Reply) {
  const cwd = scratchDir();
  const args = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert";
  execFileSync("openssl", args.split(" "), { cwd, stdio: "ignore" });
  const model = await startModel(() => reply);
  const identity = { key: readFileSync(join(cwd, "key")), cert: readFileSync(join(cwd, "cert")) };
  const server = createServer(identity, (socket) => {
    pipeline(socket, connect(Number(new URL(model.url).port), "127.0.0.1"), socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  return { model, port, baseUrl: `https://127.0.0.1:${port}` };
}

async function proxied(provider: string, reply: Reply, env = {}) {
  vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
  onTestFinished(() => void vi.unstubAllEnvs());
  const [{ model, port, baseUrl }, proxy] = [await secureModel(reply), await serve(() => {})];
  const tunnels: unknown[] = [];
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
  });
  return {
    model,
    tunnels,
    ...(await scene(provider, [], { baseUrl, env: { ...KEYS, HTTPS_PROXY: proxy.url, ...env } })),
  };
}

describe.skipIf(skipped)("over TLS", () => {
  it.each(PROTOCOLS)("%s streams through HTTPS_PROXY", async (provider) => {
    const { reply, tunnels } = await proxied(provider, { text: "ä👀" });
    expect((await reply()).blocks).toMatchObject([{ text: "ä👀" }]);
    expect(tunnels).toHaveLength(1);
  });

  it("keeps a tunnel open through a long silence, and uses it again", async () => {
    const script = { text: "Hi", delayMs: 4500 };
    const { reply, tunnels } = await proxied("openai", script);
    expect((await reply()).blocks).toMatchObject([{ text: "Hi" }]);
    script.delayMs = 0;
    await until(async () => {
      const { length } = tunnels;
      await reply();
      return tunnels.length === length;
    });
  });

  it("reads an error through the proxy", async () => {
    const { failure } = await proxied("openai", {
      error: { status: 429, message: "Slow", headers: { "retry-after": "1" } },
    });
    expect(await failure()).toEqual({ kind: "rate_limited", message: "HTTP 429: Slow", retryAfterMs: 1000 });
  });

  it("aborts through the proxy", async () => {
    const { stream, model } = await proxied("anthropic", { text: "Hi", cut: { after: 3, how: "stall" } });
    const subscription = stream().subscribe(({ type }) => type === "text" && subscription.unsubscribe());
    await until(() => model.requests[0]?.aborted);
  });

  it("goes directly to a host in NO_PROXY", async () => {
    const { reply, tunnels } = await proxied("openai", { text: "Hi" }, { NO_PROXY: "127.0.0.1" });
    expect((await reply()).blocks).toMatchObject([{ text: "Hi" }]);
    expect(tunnels).toEqual([]);
  });

  it("waits for a person when the certificate is not trusted", async () => {
    const { failure } = await scene("openai", [], { baseUrl: (await secureModel({})).baseUrl });
    expect(await failure()).toMatchObject({ kind: "outage", message: expect.stringContaining("certificate") });
  });
});

describe("HTTPS_PROXY", () => {
  const secureUrl = async () => (await serve(() => {})).url.replace("http:", "https:");

  it("is quoted when it refuses a tunnel", async () => {
    const proxy = await serve(() => {});
    proxy.server.on("connect", (_, socket) => socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"));
    const { failure } = await scene("ollama", [], { env: { HTTPS_PROXY: proxy.url }, baseUrl: await secureUrl() });
    expect(await failure()).toMatchObject({ kind: "transient", message: expect.stringMatching(/Proxy.*502/) });
  });

  it("waits for a person when it wants a password", async () => {
    const proxy = await serve(() => {});
    proxy.server.on("connect", (_, socket) => socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"));
    const { failure } = await scene("ollama", [], { env: { HTTPS_PROXY: proxy.url }, baseUrl: await secureUrl() });
    expect(await failure()).toMatchObject({ kind: "outage", message: expect.stringContaining("password") });
  });

  it("does not matter to plain HTTP, even if it is no URL", async () => {
    const { ask } = await scene("ollama", [], { env: { HTTPS_PROXY: "nonsense" } });
    expect(await ask()).toContainEqual({ type: "finish", reason: "stop" });
  });

  it.each(PROTOCOLS)("must be a URL, for %s", async (provider) => {
    const { failure } = await scene(provider, [], {
      env: { ...KEYS, HTTPS_PROXY: "nonsense" },
      baseUrl: await secureUrl(),
    });
    expect(await failure()).toMatchObject({ kind: "outage", message: expect.stringMatching(/^HTTPS_PROXY must/) });
  });
});
