import type { FetchLike } from "@modelcontextprotocol/client";
import type { Env } from "@troupe/project";
import { proxyFor } from "@troupe/protocol";
import { Agent, type Dispatcher, fetch, ProxyAgent, type RequestInit } from "undici";

/** A call has a time limit of its own, and a stream of notifications may be silent for as long as it likes. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const dispatchers = new Map<string | undefined, Dispatcher>();

function dispatcherFor(uri: string | undefined): Dispatcher {
  const found = dispatchers.get(uri) ?? (uri ? new ProxyAgent({ uri, ...NO_TIMEOUTS }) : new Agent(NO_TIMEOUTS));
  dispatchers.set(uri, found);
  return found;
}

/** For remote servers and those that they sign in with. It uses the proxy that `env` names. */
export const fetchWith =
  (env: Env): FetchLike =>
  async (url, init) => {
    const dispatcher = dispatcherFor(proxyFor(new URL(url), env));
    const { body, status, statusText, headers } = await fetch(url, { ...(init as RequestInit), dispatcher });
    // The SDK recognises an OAuth error only in the global class of response.
    return new Response(body, { status, statusText, headers: [...headers] });
  };
