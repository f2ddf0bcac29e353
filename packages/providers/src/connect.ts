import type { Model } from "./catalogue.ts";
import type { Connection } from "./connection.ts";
import type { Endpoint } from "./endpoint.ts";

/** Each is loaded on demand, with its SDK. */
const APIS = {
  anthropic: () => import("./anthropic/direct.ts"),
  bedrock: () => import("./anthropic/bedrock.ts"),
  vertex: () => import("./anthropic/vertex.ts"),
  responses: () => import("./openai/responses.ts"),
  chat: () => import("./openai/chat.ts"),
};

export const connect = async (endpoint: Endpoint, model: Model): Promise<Connection> =>
  (await APIS[endpoint.preset.api]()).connect(endpoint, model);
