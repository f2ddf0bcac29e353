import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { anthropic } from "./anthropic.ts";
import { isBedrock } from "./bedrock.ts";
import { chat } from "./chat.ts";
import { embeddings, images } from "./media.ts";
import { answerOf, sendError, sendFrames, sendJson } from "./reply.ts";
import { responses } from "./responses.ts";
import { demand, JsonObject, messagesOf } from "./rules.ts";
import type { RawRequest, Script, SeenRequest, WireProtocol } from "./types.ts";

const DIALECTS = { anthropic, responses, chat };

const ROUTES: [RegExp, WireProtocol | ((request: RawRequest) => object)][] = [
  [/\/v1\/messages$|:streamRawPredict$|\/invoke-with-response-stream$/, "anthropic"],
  [/\/responses$/, "responses"],
  [/\/chat\/completions$/, "chat"],
  [/\/embeddings$/, embeddings],
  [/\/images\/(generations|edits)$/, images],
];

export interface ScriptedModel {
  /** Serves as the base URL of any provider, with or without `/v1`. */
  url: string;
  /** The conversation requests that were accepted, as they arrived. */
  requests: SeenRequest[];
  /** Requests for embeddings and images, which the script does not see. */
  mediaRequests: RawRequest[];
  /** The ids that `/models` gives. Until a test sets them, nothing is served there. */
  listed?: string[];
  /** Why each request that a real provider would refuse got a 400. */
  refusals: string[];
  /** What the script threw. Each such request got a 400. */
  scriptErrors: unknown[];
  close(): Promise<void>;
}

/** A model on loopback that says what its script tells it to, in whichever protocol it is asked. */
export async function startModel(script: Script): Promise<ScriptedModel> {
  // Idle connections stay open, so that no request races the server's closing of one.
  const server = createServer({ keepAliveTimeout: 0 }).listen({ port: 0, host: "127.0.0.1", backlog: 4096 });
  await once(server, "listening");
  const model: ScriptedModel = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    mediaRequests: [],
    refusals: [],
    scriptErrors: [],
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
  server.on("request", (incoming, response) =>
    serve(model, script, incoming, response).catch((error) => {
      if (response.destroyed || response.headersSent) return;
      const message = error instanceof z.ZodError ? z.prettifyError(error) : String(error?.message);
      if (!model.scriptErrors.includes(error)) model.refusals.push(message);
      sendError(response, { status: 400, code: "invalid_request_error", message });
    }),
  );
  return model;
}

async function serve(model: ScriptedModel, script: Script, incoming: IncomingMessage, response: ServerResponse) {
  const { pathname } = new URL(incoming.url ?? "", model.url);
  if (model.listed && pathname.endsWith("/models")) {
    return sendJson(response, { data: model.listed.map((id) => ({ id })) });
  }
  const route = ROUTES.find(([pattern]) => pattern.test(pathname))?.[1];
  if (!route) return sendError(response, { status: 404, message: `Nothing is served at ${pathname}` });
  const raw = await receive(incoming);
  if (typeof route === "function") {
    model.mediaRequests.push(raw);
    return sendJson(response, route(raw));
  }

  const request = interpret(route, raw);
  model.requests.push(request);
  const closed = new AbortController();
  response.once("close", () => {
    request.aborted = !response.writableFinished;
    closed.abort();
  });
  const reply = await (async () => script(request))().catch((error) => {
    model.scriptErrors.push(error);
    throw error;
  });
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal: closed.signal });
  if (reply.error) return sendError(response, reply.error);
  await sendFrames(response, reply.frames ?? DIALECTS[route].frames(answerOf(reply, request)), reply, closed.signal);
}

async function receive(incoming: IncomingMessage): Promise<RawRequest> {
  const { url: path = "", headers } = incoming;
  const bytes = await buffer(incoming);
  const raw = bytes.toString();
  const type = headers["content-type"] ?? "";
  const body = type.startsWith("multipart/")
    ? Object.fromEntries(await new Response(bytes, { headers: { "content-type": type } }).formData())
    : JsonObject.parse(JSON.parse(raw));
  return { path, headers, raw, body };
}

function interpret(protocol: WireProtocol, request: RawRequest): SeenRequest {
  // Bedrock and Vertex name the model in the path.
  const model = request.body.model ?? /\/models?\/([^/]+)[/:]/.exec(request.path)?.[1];
  demand(typeof model === "string", "a model is required");
  demand(request.body.stream === true || isBedrock(request.path), "the scripted model only streams");
  const conversation = DIALECTS[protocol].read(request.body, model);
  const messages = messagesOf(conversation);
  return {
    ...request,
    protocol,
    model,
    system: conversation.system,
    tools: conversation.tools,
    messages,
    turn: messages.filter(({ role }) => role === "assistant").length,
    prompt: messages[0]?.text ?? "",
    results: messages.at(-1)?.results.map(({ text }) => text) ?? [],
    receivedAt: Date.now(),
    aborted: false,
  };
}
