import type { LookupFunction } from "node:net";
import { portOf } from "@troupe/protocol";
import { Agent, type Dispatcher, fetch, ProxyAgent } from "undici";
import type { Route } from "./access.ts";

const MAX_MEGABYTES = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "user-agent": "Mozilla/5.0 (compatible; Troupe)",
};

export interface Page {
  status: number;
  contentType: string;
  bytes: Buffer;
}

/** One GET, with no cookie or credential. It follows no redirect, because each address has to be judged first. */
export async function download(url: URL, route: Route, signal: AbortSignal): Promise<Page | { location: string }> {
  const dispatcher = dispatcherFor(url, route);
  try {
    const { status, headers, body } = await fetch(url, { headers: HEADERS, redirect: "manual", dispatcher, signal });
    const location = headers.get("location");
    if (location && REDIRECTS.includes(status)) return { location };
    assertSmall(Number(headers.get("content-length")));
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of body ?? []) {
      size += chunk.length;
      assertSmall(size);
      chunks.push(chunk);
    }
    return { status, contentType: headers.get("content-type") ?? "", bytes: Buffer.concat(chunks) };
  } finally {
    await dispatcher.destroy();
  }
}

function assertSmall(bytes: number): void {
  if (bytes > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
}

/** Nobody looks the name up again, neither here nor at the proxy: a second answer could lead somewhere else. */
function dispatcherFor(url: URL, { addresses, proxy }: Route): Dispatcher {
  if (!proxy) {
    const lookup: LookupFunction = (_name, _options, found) => process.nextTick(found, null, addresses);
    return new Agent({ connect: { lookup, autoSelectFamily: true } });
  }
  const tunnel = new ProxyAgent(proxy);
  const chosen = addresses.find(({ family }) => family === 4) ?? addresses[0];
  if (!chosen) return tunnel;
  const origin = `https://${chosen.family === 6 ? `[${chosen.address}]` : chosen.address}:${portOf(url)}`;
  // The certificate is checked against the name in the header.
  return tunnel.compose(
    (dispatch) => (request, handler) =>
      dispatch({ ...request, origin, headers: { ...request.headers, host: url.host } }, handler),
  );
}
