import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Model } from "../catalogue.ts";
import type { Connection } from "../connection.ts";
import type { Endpoint } from "../endpoint.ts";
import { clientOptions, connectionThrough } from "./messages.ts";

export function connect(endpoint: Endpoint, model: Model): Connection {
  const { baseUrl, key } = endpoint;
  const credential = key?.variable === "ANTHROPIC_AUTH_TOKEN" ? { authToken: key.value } : { apiKey: key?.value };
  return connectionThrough(new BaseAnthropic({ ...clientOptions(endpoint), ...credential, baseURL: baseUrl }), model);
}
