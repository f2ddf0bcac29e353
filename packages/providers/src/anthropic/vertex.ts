import { readFile } from "node:fs/promises";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { UsageError } from "@troupe/protocol";
import { type AuthClient, GoogleAuth, OAuth2Client } from "google-auth-library";
import * as z from "zod";
import type { Model } from "../catalogue.ts";
import type { Connection } from "../connection.ts";
import { type Endpoint, setting } from "../endpoint.ts";
import { clientOptions, connectionThrough } from "./messages.ts";

const KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS";

async function authClientOf(key: Endpoint["key"]): Promise<AuthClient> {
  if (key?.variable !== KEY_FILE) return new OAuth2Client({ credentials: { access_token: key?.value } });
  try {
    // Given only a path, the library would take any file that it cannot parse for a certificate.
    const text = new TextDecoder().decode(await readFile(key.value));
    const credentials = z.looseObject({ type: z.string() }).parse(JSON.parse(text));
    return await new GoogleAuth({ credentials, scopes: "https://www.googleapis.com/auth/cloud-platform" }).getClient();
  } catch {
    // The error itself may quote the file.
    throw new UsageError(`${KEY_FILE} does not name a readable file of Google credentials.`);
  }
}

/** A request's path has to name the same region as its host. */
export function regionOf({ baseUrl = "", env }: Pick<Endpoint, "baseUrl" | "env">): string {
  const [, single, multiple] =
    /\/\/(?:([\w-]+)-aiplatform|aiplatform\.(\w+)\.rep)\.googleapis\.com/.exec(baseUrl) ?? [];
  return single ?? multiple ?? setting(env, "CLOUD_ML_REGION") ?? "global";
}

/** Credentials are always given, so the SDK never looks for a metadata server. */
export async function connect(endpoint: Endpoint, model: Model): Promise<Connection> {
  const { baseUrl, key, env } = endpoint;
  const client = new AnthropicVertex({
    ...clientOptions(endpoint),
    baseURL: baseUrl ?? null,
    region: regionOf(endpoint),
    projectId: setting(env, "ANTHROPIC_VERTEX_PROJECT_ID"),
    authClient: await authClientOf(key),
  });
  return connectionThrough(client, model, { needsText: true });
}
