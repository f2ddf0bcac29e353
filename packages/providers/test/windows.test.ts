import { describe, expect, it } from "vitest";
import { scene, serve, user } from "./harness.ts";

/** A server that answers each of these paths, and notes what it was asked. */
async function serverWith(provider: string, answers: Record<string, () => unknown>, setup = {}) {
  const asked: unknown[] = [];
  const { url } = await serve(({ url: path = "" }, response) => {
    asked.push(path);
    response.writeHead(answers[path] ? 200 : 404).end(JSON.stringify(answers[path]?.() ?? "No such page"));
  });
  const s = await scene(provider, [], { baseUrl: `${url}/v1`, model: "qwen", ...setup });
  async function windowAt(tokens: number) {
    await s.providers.learnWindow(s.choice, tokens, new AbortController().signal);
    return s.providers.infoOf(s.choice).contextWindow;
  }
  return { ...s, asked, windowAt };
}

it.each([
  ["vLLM", "openai-compatible", [{ id: "other" }, { id: "qwen", max_model_len: 262_144 }], 262_144],
  ["llama.cpp", "openai-compatible", [{ id: "a.gguf", meta: { n_ctx: 16_384, n_ctx_train: 99_999 } }], 16_384],
  ["OpenRouter", "openrouter", [{ id: "other" }, { id: "qwen", context_length: 1_000_000 }], 1_000_000],
  ["a server that does not say", "litellm", [{ id: "qwen" }], 128_000],
])("asks %s once, when the conversation is long enough", async (_, provider, data, window) => {
  const { windowAt, asked } = await serverWith(provider, { "/v1/models": () => ({ data }) });
  expect([await windowAt(100), asked]).toEqual([128_000, []]);
  expect([await windowAt(5000), await windowAt(6000), asked]).toEqual([window, window, ["/v1/models"]]);
});

it("takes LM Studio's loaded window, unless the user's is smaller", async () => {
  const answers = { "/api/v0/models/qwen": () => ({ max_context_length: 262_144, loaded_context_length: 20_000 }) };
  expect(await (await serverWith("lmstudio", answers, { contextWindow: 64_000 })).windowAt(5000)).toBe(20_000);
  expect(await (await serverWith("lmstudio", answers, { contextWindow: 10_000 })).windowAt(5000)).toBe(10_000);
  expect(await (await serverWith("lmstudio", {})).windowAt(5000)).toBe(128_000);
});

it("keeps the window that an overflow names, for that model alone", async () => {
  const message = "request (17000 tokens) exceeds the available context size (16384 tokens)";
  const { ask, providers, choice } = await scene("openai-compatible", [{ error: { status: 400, message } }]);
  await ask();
  expect(providers.infoOf(choice).contextWindow).toBe(16_384);
  expect(providers.infoOf({ ...choice, model: "other" }).contextWindow).toBe(128_000);
});

describe("Ollama", () => {
  async function ollama(windowNow: () => number, setup = {}) {
    let isLoaded = false;
    const answers = {
      "/api/ps": () => ({ models: isLoaded ? [{ name: "qwen:latest", context_length: windowNow() }] : [] }),
      "/api/generate"() {
        isLoaded = true;
        return { done: true };
      },
    };
    return serverWith("ollama", answers, setup);
  }

  it("loads the model to learn its window, and is sent nothing that it would cut", async () => {
    const { windowAt, failure, asked } = await ollama(() => 32_768);
    expect(await windowAt(5000)).toBe(32_768);
    expect(await failure({ messages: [user("word ".repeat(40_000))] })).toMatchObject({ kind: "context_overflow" });
    expect(asked).toEqual(["/api/ps", "/api/generate", "/api/ps"]);
  });

  it("says how to raise a window that is too small, and sees when it has been raised", async () => {
    let window = 4096;
    const { windowAt } = await ollama(() => window);
    await expect(windowAt(5000)).rejects.toThrow(/only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
    window = 65_536;
    expect(await windowAt(5000)).toBe(65_536);
  });

  it("works in a small window that the user has set", async () => {
    expect(await (await ollama(() => 6000, { contextWindow: 6000 })).windowAt(5000)).toBe(6000);
  });
});
