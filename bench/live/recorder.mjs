// Stands between an agent and the model. It gives every agent the same limits, and judges every call in the same way.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod";

const MAX_REQUESTS = Number(process.env.LIVE_REQUESTS ?? 4);
const MAX_REPLY_TOKENS = Number(process.env.LIVE_REPLY_TOKENS ?? 160);

/** Whether the tool was offered, and the arguments are JSON that fits the schema which the agent gave for it. */
function isValid({ name, json }, tools = []) {
  const tool = tools.find((candidate) => candidate.function.name === name);
  try {
    return z.fromJSONSchema(tool.function.parameters).safeParse(JSON.parse(json)).success;
  } catch {
    return false;
  }
}

function replyIn(stream, tools) {
  const events = [...stream.matchAll(/^data: (\{.*)/gm)].map(([, data]) => JSON.parse(data));
  const deltas = events.flatMap(({ choices = [] }) => choices.map(({ delta }) => delta));
  const calls = [];
  for (const { index, function: piece } of deltas.flatMap(({ tool_calls }) => tool_calls ?? [])) {
    const { name = "", json = "" } = calls[index] ?? {};
    calls[index] = { name: name + (piece.name ?? ""), json: json + (piece.arguments ?? "") };
  }
  return {
    text: deltas.map(({ content }) => content ?? "").join(""),
    calls: calls.map((call) => ({ ...call, valid: isValid(call, tools) })),
    finish: events.findLast(({ choices }) => choices?.[0]?.finish_reason)?.choices[0].finish_reason,
    error: events.length === 0 ? stream : events.find(({ error }) => error)?.error,
    usage: events.findLast(({ usage }) => usage)?.usage,
  };
}

/** Listens on a Unix socket. `exchanges` fills with each request and its reply. */
export async function startRecorder(socket, baseUrl) {
  const exchanges = [];
  const server = createServer(async (incoming, response) => {
    if (incoming.method !== "POST") return response.writeHead(404).end();
    const { max_completion_tokens, ...body } = await json(incoming);
    if (exchanges.length >= MAX_REQUESTS) {
      const error = { message: "The benchmark allows no more requests." };
      return response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error }));
    }
    const options = { method: "POST", headers: { "content-type": "application/json" } };
    const limited = JSON.stringify({ ...body, max_tokens: MAX_REPLY_TOKENS, temperature: 0 });
    const [reply] = await once(request(`${baseUrl}/chat/completions`, options).end(limited), "response");
    response.writeHead(reply.statusCode, { "content-type": reply.headers["content-type"] });
    const pieces = [];
    for await (const piece of reply) {
      pieces.push(piece);
      response.write(piece);
    }
    exchanges.push({ request: body, ...replyIn(Buffer.concat(pieces).toString(), body.tools) });
    response.end();
  });
  await once(server.listen(socket), "listening");
  return { exchanges, close: () => server.close().closeAllConnections() };
}
