import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import {
  auth,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/client";
import type { Env } from "@troupe/project";
import { clip } from "@troupe/protocol";
import { reasonOf } from "../network/reason.ts";
import { Connection } from "./connection.ts";
import { fetchWith } from "./http.ts";
import { type Login, saveLogin } from "./logins.ts";
import { flowOver, type RemoteServer } from "./oauth.ts";

export interface SignInOptions {
  env: Env;
  /** Gets the page on which the person signs in. */
  show(url: string): void;
  signal: AbortSignal;
}

/** Signs in through the person's browser, and saves the tokens. False if the server asks for no sign-in. */
export async function signIn(server: RemoteServer, { env, show, signal }: SignInOptions): Promise<boolean> {
  const challenge = await challengeOf(server, env);
  if (!challenge) return false;
  const { clientId, clientSecret, callbackPort = 0, scopes = challenge.scope } = server.oauth ?? {};
  const listener = createServer().listen(callbackPort, "127.0.0.1");
  try {
    await once(listener, "listening");
    // A client that was registered by hand has to name the very address, and the custom there is `localhost`.
    const host = clientId ? "localhost" : "127.0.0.1";
    const login: Parameters<typeof flowOver>[0] = {
      redirectUrl: `http://${host}:${(listener.address() as AddressInfo).port}/callback`,
      ...(clientId && { client: { client_id: clientId, client_secret: clientSecret } }),
    };
    const state = randomUUID();
    let page = "";
    const flow = {
      ...flowOver(login),
      state: () => state,
      redirectToAuthorization(url: URL) {
        // The server chooses this address, and the system would open any kind.
        if (!/^https?:$/.test(url.protocol)) throw new Error(`its sign-in page is no web page: ${url.protocol}`);
        page = url.href;
      },
    };
    const options = { ...challenge, serverUrl: server.url, scope: scopes, fetchFn: fetchWith(env) };
    await auth(flow, options);
    const answered = callback(listener, state, signal);
    show(page);
    const answer = await answered;
    const authorizationCode = answer.get("code");
    if (!authorizationCode) {
      throw new Error(`it was refused: ${clip(answer.get("error_description") ?? answer.get("error") ?? "", 200)}`);
    }
    await auth(flow, { ...options, authorizationCode, iss: answer.get("iss") ?? undefined });
    await saveLogin(env, server.url, login as Login);
    return true;
  } catch (error) {
    const advice = /dynamic client registration/i.test(reasonOf(error)) ? ". Give its entry an oauth.clientId." : "";
    throw new Error(reasonOf(error) + advice);
  } finally {
    listener.close().closeAllConnections();
  }
}

/** What the server says about signing in when it is sent no token. */
async function challengeOf(server: RemoteServer, env: Env) {
  let challenge: { resourceMetadataUrl?: URL; scope?: string } | undefined;
  const connection = new Connection(server, {
    env,
    auth: {
      token: async () => undefined,
      async onUnauthorized({ response }) {
        challenge = extractWWWAuthenticateParams(response);
        throw new Error("It needs a token.");
      },
    },
  });
  await connection.open().catch((error) => {
    if (!challenge) throw error;
  });
  await connection.close();
  // Some let anyone connect, and want a token only for their tools.
  const published = () => discoverOAuthProtectedResourceMetadata(server.url, {}, fetchWith(env));
  return challenge ?? ((await published().catch(() => undefined)) && {});
}

/** Any page can send a browser to this port, so only the answer that carries our `state` counts. */
function callback(listener: Server, state: string, signal: AbortSignal): Promise<URLSearchParams> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    listener.on("request", (request, response) => {
      const answer = new URLSearchParams(request.url?.split("?")[1]);
      if (answer.get("state") !== state) return void response.writeHead(400).end();
      response.setHeader("content-type", "text/plain");
      response.end("You can close this page, and go back to Troupe.", () => resolve(answer));
    });
  });
}
