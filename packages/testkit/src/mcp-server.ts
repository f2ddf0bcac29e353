import { createHash, randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { serving } from "./serving.ts";

type Notify = (method: string, params?: object) => void;

interface Params {
  name: string;
  arguments?: object;
  protocolVersion?: string;
  _meta?: { progressToken?: number | string };
}

export interface McpScript {
  instructions?: string;
  /** Read at each request, so a test can change them. */
  tools?: { name: string; description?: string; inputSchema?: object }[];
  prompts?: { name: string; description?: string; arguments?: { name: string; required?: boolean }[] }[];
  /** By default a call, like a prompt, answers with its name and arguments. */
  call?(params: Params, notify: Notify): object | undefined | Promise<object | undefined>;
  /** It wants a token, from a sign-in that approves everyone. */
  oauth?: boolean;
}

const json = (response: ServerResponse, body: object, status = 200) =>
  void response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** An MCP server over streamable HTTP, with sessions. Clear `sessions`, `tokens` or `refreshTokens` to expire them. */
export async function startMcpServer(script: McpScript) {
  const sessions = new Set<string>();
  const calls: string[] = [];
  const { tokens, refreshTokens, serveSignIn } = signInService();

  async function resultOf(method: string, params: Params, notify: Notify) {
    const { instructions, tools = [], prompts = [] } = script;
    const echo = { type: "text", text: `${params.name} ${JSON.stringify(params.arguments)}` };
    if (method === "tools/call") {
      calls.push(params.name);
      return (await script.call?.(params, notify)) ?? { content: [echo] };
    }
    const capabilities = { tools: { listChanged: true }, prompts: { listChanged: true } };
    const serverInfo = { name: "scripted", version: "1" };
    const results: Record<string, object> = {
      initialize: { protocolVersion: params.protocolVersion, capabilities, serverInfo, instructions },
      "tools/list": { tools },
      "prompts/list": { prompts },
      "prompts/get": { messages: [{ role: "user", content: echo }] },
    };
    return results[method] ?? {};
  }

  const { url } = await serving(async (request, response) => {
    if (request.url !== "/mcp") return script.oauth ? serveSignIn(request, response) : json(response, {}, 404);
    if (script.oauth && !tokens.has(`${request.headers.authorization}`.replace("Bearer ", ""))) {
      response.setHeader("www-authenticate", `Bearer resource_metadata="http://${request.headers.host}/resource"`);
      return json(response, {}, 401);
    }
    if (request.method !== "POST") return json(response, {}, 405);
    const { id, method, params = {} } = JSON.parse(await text(request));
    const session = method === "initialize" ? randomUUID() : `${request.headers["mcp-session-id"]}`;
    if (method === "initialize") sessions.add(session);
    if (!sessions.has(session)) return json(response, {}, 404);
    if (id === undefined) return void response.writeHead(202).end();
    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": session });
    const send = (message: object) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
    send({ id, result: await resultOf(method, params, (method, params) => send({ method, params })) });
    response.end();
  });
  return { url: `${url}mcp`, sessions, calls, tokens, refreshTokens };
}

/** OAuth with registration, PKCE, and refresh tokens that are good for one use. */
function signInService() {
  const tokens = new Set<string>();
  const refreshTokens = new Set<string>();
  const challenges = new Map<string | null, string | null>();

  function issue(form: URLSearchParams) {
    const proof = createHash("sha256").update(`${form.get("code_verifier")}`);
    const hasCode = challenges.get(form.get("code")) === proof.digest("base64url");
    if (!hasCode && !refreshTokens.delete(`${form.get("refresh_token")}`)) return undefined;
    const issued = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: "Bearer" };
    tokens.add(issued.access_token);
    refreshTokens.add(issued.refresh_token);
    return issued;
  }

  async function serveSignIn(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { origin, pathname, searchParams: query } = new URL(`http://${request.headers.host}${request.url}`);
    switch (pathname) {
      case "/resource":
        return json(response, { resource: `${origin}/mcp`, authorization_servers: [origin] });
      case "/.well-known/oauth-authorization-server":
        return json(response, {
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ["code"],
          code_challenge_methods_supported: ["S256"],
        });
      case "/register":
        return json(response, { ...JSON.parse(await text(request)), client_id: "registered" }, 201);
      case "/authorize": {
        const code = randomUUID();
        challenges.set(code, query.get("code_challenge"));
        const location = `${query.get("redirect_uri")}?code=${code}&state=${query.get("state")}`;
        return void response.writeHead(302, { location }).end();
      }
      case "/token": {
        const issued = issue(new URLSearchParams(await text(request)));
        return issued ? json(response, issued) : json(response, { error: "invalid_grant" }, 400);
      }
      default:
        return json(response, {}, 404);
    }
  }
  return { tokens, refreshTokens, serveSignIn };
}
