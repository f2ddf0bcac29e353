import {
  type AuthProvider,
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import type { Env, McpServer } from "@troupe/project";
import { KeyedLock } from "@troupe/protocol";
import type { Secret } from "@troupe/workspace";
import { fetchWith } from "./http.ts";
import { type Login, readLogin, saveLogin, secretsOf } from "./logins.ts";

export type RemoteServer = Exclude<McpServer, { type: "stdio" }>;

export class SignInNeeded extends Error {
  constructor(name: string) {
    super(`it needs you to sign in. Run: troupe mcp login ${/^[\w./-]+$/.test(name) ? name : JSON.stringify(name)}`);
  }
}

/** A server whose entry has a token of its own is never sent another. */
export const usesOAuth = ({ headers }: RemoteServer): boolean =>
  !Object.keys(headers).some((name) => name.toLowerCase() === "authorization");

/** What the SDK's OAuth flow reads and writes. It stays in `login`, for the caller to save once the flow has succeeded. */
export function flowOver(login: Partial<Login> & Pick<Login, "redirectUrl">): OAuthClientProvider {
  let verifier = "";
  let discovered: Awaited<ReturnType<NonNullable<OAuthClientProvider["discoveryState"]>>>;
  return {
    redirectUrl: login.redirectUrl,
    clientMetadata: { client_name: "Troupe", redirect_uris: [login.redirectUrl], token_endpoint_auth_method: "none" },
    sdkLogger: {},
    clientInformation: () => login.client,
    saveClientInformation: (client) => void Object.assign(login, { client }),
    tokens: () => login.tokens,
    saveTokens: (tokens) => void Object.assign(login, { tokens }),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    discoveryState: () => discovered,
    saveDiscoveryState(state) {
      discovered = state;
    },
    redirectToAuthorization() {},
  };
}

/** A refresh token may be good for one use only. */
const refreshes = new KeyedLock<string>();

/** The token of an earlier sign-in, refreshed when the server refuses it. It never starts a sign-in itself. */
export function savedAuth(server: RemoteServer, env: Env, mask: (secrets: Secret[]) => void = () => {}): AuthProvider {
  const { name, url } = server;
  let sent: string | undefined;
  /** Read each time, since another process may have signed in or refreshed it. */
  async function current(): Promise<Login | undefined> {
    const login = await readLogin(env, url);
    if (login) mask(secretsOf(login));
    return login;
  }

  async function refresh(refused: string | undefined, response: Response): Promise<void> {
    const login = await current();
    if (login && login.tokens.access_token !== refused) return;
    if (!login?.tokens.refresh_token) throw new SignInNeeded(name);
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    const options = { serverUrl: url, resourceMetadataUrl, fetchFn: fetchWith(env) };
    const result = await auth(flowOver(login), options).catch(() => undefined);
    if (result === "AUTHORIZED") return saveLogin(env, url, login);
    // Another process may have used the refresh token first.
    if (((await current())?.tokens.access_token ?? refused) === refused) throw new SignInNeeded(name);
  }

  return {
    async token() {
      sent = (await current())?.tokens.access_token;
      return sent;
    },
    onUnauthorized({ response }) {
      const refused = sent;
      return refreshes.run(() => refresh(refused, response), url);
    },
  };
}
