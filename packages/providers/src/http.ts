// The SDKs' `fetch`, over undici's `request`. A full `fetch`, with its web streams, costs over a tenth more CPU in
// bench/tasks.mjs.
import { Readable } from "node:stream";
import { UsageError } from "@troupe/protocol";
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { type Endpoint, type Env, setting } from "./endpoint.ts";
import { headersFor } from "./headers.ts";

/** Silence is for the caller's watchdog to judge. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const direct = new Agent(NO_TIMEOUTS);

function httpsDispatcher(env: Env): Dispatcher {
  const httpsProxy = setting(env, "https_proxy") ?? setting(env, "HTTPS_PROXY");
  if (!httpsProxy) return direct;
  if (!/^https?:\/\//.test(httpsProxy) || !URL.canParse(httpsProxy)) {
    throw new UsageError("HTTPS_PROXY must be a URL that starts with http:// or https://.");
  }
  const noProxy = setting(env, "no_proxy") ?? setting(env, "NO_PROXY") ?? "";
  return new EnvHttpProxyAgent({ httpsProxy, httpProxy: "", noProxy, ...NO_TIMEOUTS });
}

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
  let secure: Dispatcher | undefined;
  const forHttps = () => (secure ??= httpsDispatcher(env));
  return async (input, init = {}) => {
    const url = new URL(String(input));
    const dispatcher = url.protocol === "https:" ? forHttps() : direct;
    const options = { method: init.method, signal: init.signal, dispatcher, ...(await encode(init)) };
    Object.assign(options.headers, headersFor(url, custom, env));
    const {
      statusCode: status,
      headers,
      body,
    } = await request(url, options).catch((error: Error) => {
      // A refused tunnel is named like an abort, which the SDKs would report as a timeout.
      throw error.name === "AbortError" && !init.signal?.aborted ? new Error(error.message) : error;
    });
    const head = {
      status,
      headers: Object.entries(headers).map(([name, value]): [string, string] => [name, `${value}`]),
    };
    const isEventStream = status === 200 && String(headers["content-type"]).startsWith("text/event-stream");
    return isEventStream ? new EventStreamResponse(body, head) : new Response(Readable.toWeb(body), head);
  };
}
