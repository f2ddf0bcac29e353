import { AnthropicBedrock, type ClientOptions } from "@anthropic-ai/bedrock-sdk";
import { fromIni } from "@aws-sdk/credential-provider-ini";
import { parseKnownFiles } from "@smithy/core/config";
import type { Model } from "../catalogue.ts";
import type { Connection } from "../connection.ts";
import { type Endpoint, type Env, setting } from "../endpoint.ts";
import { clientOptions, connectionThrough } from "./messages.ts";

/** Bedrock serves the SDK's version of the API only from Claude 4.7 on. A profile's ARN may stand for any model. */
const NEWER_MODEL = /claude-[a-z]+-(4-[7-9]|[5-9]|\d\d)/;
const OLDER_VERSION = { "anthropic-version": "bedrock-2023-05-31" };

const profileFiles = (env: Env) => ({
  filepath: setting(env, "AWS_SHARED_CREDENTIALS_FILE"),
  configFilepath: setting(env, "AWS_CONFIG_FILE"),
  ignoreCache: true,
});

/** A URL that names a region accepts only requests that are signed for it. The rest is in the order of AWS's own tools. */
export async function regionOf({ baseUrl = "", env }: Pick<Endpoint, "baseUrl" | "env">): Promise<string> {
  const inUrl = /[/.]bedrock-runtime(?:-fips)?\.([\w-]+)\.(?:vpce\.)?amazonaws\.com/.exec(baseUrl)?.[1];
  const named = inUrl ?? setting(env, "AWS_REGION") ?? setting(env, "AWS_DEFAULT_REGION");
  if (named) return named;
  const profiles = await parseKnownFiles(profileFiles(env));
  return profiles[setting(env, "AWS_PROFILE") ?? "default"]?.region ?? "us-east-1";
}

/** Credentials are always named, so the SDK never runs its chain of sources, which ends at a metadata server. */
function createClient({ key, env }: Endpoint, options: Pick<ClientOptions, "awsRegion" | "baseURL">): AnthropicBedrock {
  if (key?.variable === "AWS_PROFILE") {
    const credentials = fromIni({ profile: key.value, ...profileFiles(env) });
    return new AnthropicBedrock({ ...options, apiKey: null, providerChainResolver: async () => credentials });
  }
  const awsAccessKey = setting(env, "AWS_ACCESS_KEY_ID");
  if (key?.variable === "AWS_SECRET_ACCESS_KEY" && awsAccessKey) {
    const awsSessionToken = setting(env, "AWS_SESSION_TOKEN");
    return new AnthropicBedrock({ ...options, apiKey: null, awsAccessKey, awsSecretKey: key.value, awsSessionToken });
  }
  return new AnthropicBedrock({ ...options, apiKey: key?.value });
}

export async function connect(endpoint: Endpoint, model: Model): Promise<Connection> {
  const awsRegion = await regionOf(endpoint);
  const baseURL = endpoint.baseUrl ?? `https://bedrock-runtime.${awsRegion}.amazonaws.com`;
  const client = createClient(endpoint, { ...clientOptions(endpoint), awsRegion, baseURL });
  return connectionThrough(client, model, {
    needsText: true,
    headers: NEWER_MODEL.test(model.model) ? {} : OLDER_VERSION,
  });
}
