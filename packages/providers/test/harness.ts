import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { AssistantMessage, Block, Chunk, Image, ModelChoice, ModelRequest, UserMessage } from "@troupe/protocol";
import { inOrder, type Reply, type Script, startModel } from "@troupe/testkit";
import { filter, lastValueFrom, toArray } from "rxjs";
import { onTestFinished } from "vitest";
import { createProviders, type ProvidersOptions } from "../src/index.ts";

/** One provider for each wire protocol. */
export const PROTOCOLS = ["anthropic", "openai", "openai-compatible"];

export const KEY = "dummy-key-0123456789";
export const PICTURE: Image = { type: "image", mediaType: "image/png", base64: "cGljdHVyZQ==" };
export const READ_FILE = {
  name: "read_file",
  description: "Reads a file.",
  parameters: { type: "object", properties: { path: { type: "string" } } },
};

export const user = (text: string): UserMessage => ({ role: "user", results: [], parts: [{ type: "text", text }] });

export const resultsFor = ({ blocks }: AssistantMessage, text = "contents", images: Image[] = []): UserMessage => ({
  role: "user",
  results: blocks.flatMap((block) =>
    block.type === "call" ? [{ callId: block.id, text, images, isError: false }] : [],
  ),
  parts: [],
});

/** Puts well-formed chunks together, as the stream parser does. */
export function blocksOf(chunks: Chunk[]): Block[] {
  const blocks: Block[] = [];
  const calls = new Map<number | undefined, { at: number; json: string }>();
  for (const chunk of chunks) {
    const last = blocks.at(-1);
    if (chunk.type === "text" || chunk.type === "reasoning") {
      if (last?.type === chunk.type && !last.echo) Object.assign(last, chunk, { text: last.text + chunk.text });
      else blocks.push({ ...chunk });
    } else if (chunk.type === "tool_call_partial") {
      const { id = "", name = "", echo } = chunk;
      const call = calls.get(chunk.index) ?? {
        at: blocks.push({ type: "call", id, name, args: {}, echo }) - 1,
        json: "",
      };
      calls.set(chunk.index, { ...call, json: call.json + (chunk.arguments ?? "") });
    }
  }
  for (const { at, json } of calls.values()) Object.assign(blocks[at] ?? {}, { args: JSON.parse(json || "{}") });
  // The journal keeps them as JSON.
  return JSON.parse(JSON.stringify(blocks));
}

type Setup = Partial<ModelChoice> & Partial<ProvidersOptions>;

/** A provider whose requests go to a scripted model on loopback. */
export async function scene(provider: string, script: Script | Reply[], { env, models, ...partial }: Setup = {}) {
  const server = await startModel(Array.isArray(script) ? inOrder(...script) : script);
  const providers = createProviders({ env: env ?? { TEST_KEY: KEY }, models });
  const apiKeyEnv = env ? undefined : "TEST_KEY";
  const choice = providers.choose({ provider, model: "scripted", baseUrl: server.url, apiKeyEnv, ...partial });
  const usual = { model: choice, system: "Be brief.", tools: [READ_FILE], messages: [user("Hello")], cacheKey: "task" };
  const stream = (request: Partial<ModelRequest> = {}) =>
    providers.stream({ ...usual, ...request }).pipe(filter(({ type }) => type !== "alive"));
  const ask = (request?: Partial<ModelRequest>) => lastValueFrom(stream(request).pipe(toArray()));
  const reply = async (request?: Partial<ModelRequest>): Promise<AssistantMessage> => ({
    role: "assistant",
    blocks: blocksOf(await ask(request)),
    author: { provider, model: choice.model },
  });
  const failure = async (request?: Partial<ModelRequest>) =>
    (await ask(request)).find((chunk) => chunk.type === "failure")?.failure;
  /** Takes one reply, and returns the request that carries it back with its results. */
  const roundTrip = async () => {
    const first = await reply();
    await ask({ messages: [user("Hello"), first, { ...resultsFor(first), parts: user("Go on").parts }] });
    return server.requests[1]?.body;
  };
  return {
    usual,
    failure,
    roundTrip,
    server,
    providers,
    choice,
    stream,
    ask,
    reply,
    sent: () => server.requests.at(-1),
  };
}

/** A reply as some other model left it in the history. */
export const foreign = (...blocks: Block[]): AssistantMessage => ({
  role: "assistant",
  blocks,
  author: { provider: "other", model: "other" },
});

export const readCall = (id: string): Block => ({ type: "call", id, name: "read_file", args: { path: "a.txt" } });

/** A Chat Completions stream of these deltas. */
export const chatStream = (deltas: object[], finish_reason = "stop", usage?: object): Reply => ({
  frames: [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
    "data: [DONE]\n\n",
  ],
});

/** A loopback server for what no model would say. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
