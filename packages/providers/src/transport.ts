import http, { type Agent, type IncomingMessage, type RequestOptions } from "node:http";
import https from "node:https";

/** The timeout closes only idle connections. Silence during a request is for the caller's watchdog to judge. */
const POOL = { keepAlive: true, maxFreeSockets: Number.POSITIVE_INFINITY, timeout: 4000 };

/** Not Node's global agents, which may take a proxy from the process's own environment. */
const plain = new http.Agent(POOL);
const secure = new https.Agent(POOL);
const tunnels = new Map<string, Agent>();

async function tunnelThrough(proxy: string): Promise<Agent> {
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const agent = tunnels.get(proxy) ?? new HttpsProxyAgent(proxy, POOL);
  tunnels.set(proxy, agent);
  return agent;
}

/** Resolves once the response has begun. */
export async function send(
  url: URL,
  options: RequestOptions,
  body: Uint8Array | string,
  proxy: string | undefined,
): Promise<IncomingMessage> {
  const [client, direct] = url.protocol === "https:" ? [https, secure] : [http, plain];
  const request = client.request(url, { ...options, agent: proxy ? await tunnelThrough(proxy) : direct });
  const response = new Promise<IncomingMessage>((resolve, reject) => {
    request.on("response", resolve).on("error", reject);
    // The agent would pass a refused tunnel off as the provider's own answer.
    request.on("proxyConnect", ({ statusCode }) => {
      if (statusCode !== 200) reject(new Error(`Proxy response (${statusCode}) to the request for a tunnel.`));
    });
  });
  request.end(body);
  return response;
}
