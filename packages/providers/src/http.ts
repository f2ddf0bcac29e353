// The SDKs' `fetch`, over `node:http`. A full `fetch`, with its web streams, costs over a tenth more CPU in
// bench/tasks.mjs. undici's `request` slows each start, and compiling its parser takes 15 to 30 MB.
import { Readable } from "node:stream";
import { proxyFor } from "@troupe/protocol";
import type { Endpoint } from "./endpoint.ts";
import { headersFor } from "./headers.ts";
import { send } from "./transport.ts";

/** An event stream stays a Node stream, which `bodyOf` gives back. */
class EventStreamResponse extends Response {
  readonly events: Readable;

  constructor(events: Readable, init: ResponseInit) {
    super(null, init);
    // An error before anyone reads is kept on the stream, and must not end the process.
    this.events = events.on("error", () => {});
  }
}

export function bodyOf(response: Response): Readable {
  if (response instanceof EventStreamResponse) return response.events;
  return response.body ? Readable.fromWeb(response.body) : Readable.from([]);
}

async function encode({ body, ...init }: RequestInit) {
  const headers = Object.fromEntries(new Headers(init.headers));
  if (body instanceof Uint8Array || typeof body === "string") return { headers, body };
  const upload = new Response(body);
  return {
    headers: { ...Object.fromEntries(upload.headers), ...headers },
    body: Buffer.from(await upload.arrayBuffer()),
  };
}

/** Uses the proxy that `env` names, and adds the user's headers. It follows no redirect, so a key goes only where it was sent. */
export function createFetch({
  env,
  headers: custom,
  fetch: given,
}: Pick<Endpoint, "env" | "headers" | "fetch">): typeof fetch {
  if (given) return given;
  return async (input, init = {}) => {
    const url = new URL(String(input));
    const { headers, body } = await encode(init);
    Object.assign(headers, headersFor(url, custom, env));
    const options = { method: init.method, signal: init.signal ?? undefined, headers };
    const incoming = await send(url, options, body, proxyFor(url, env));
    const head = {
      status: incoming.statusCode,
      headers: Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, `${value}`]),
    };
    const isEventStream = head.status === 200 && incoming.headers["content-type"]?.startsWith("text/event-stream");
    return isEventStream ? new EventStreamResponse(incoming, head) : new Response(Readable.toWeb(incoming), head);
  };
}
