import { adjusted, withKnownLevel } from "./adjust.ts";
import type { Model } from "./catalogue.ts";
import type { Connection } from "./connection.ts";
import type { Endpoint } from "./endpoint.ts";
import { failureOf } from "./failure.ts";

/** Each is loaded on demand, with its SDK. */
const APIS = {
  anthropic: () => import("./anthropic/direct.ts"),
  bedrock: () => import("./anthropic/bedrock.ts"),
  vertex: () => import("./anthropic/vertex.ts"),
  responses: () => import("./openai/responses.ts"),
  chat: () => import("./openai/chat.ts"),
};

/** A refused request costs nothing, so one that can be adjusted is sent again at once. What worked is remembered. */
export async function connect(endpoint: Endpoint, wanted: Model): Promise<Connection> {
  const api = await APIS[endpoint.preset.api]();
  const open = async (model: Model) => ({ model, connection: await api.connect(endpoint, model) });
  let accepted = await open(withKnownLevel(wanted));
  return {
    ...accepted.connection,
    async send(request, signal) {
      const first = accepted;
      let attempt = first;
      for (;;) {
        try {
          const response = await attempt.connection.send(request, signal);
          if (attempt !== first) accepted = attempt;
          return response;
        } catch (error) {
          const model = adjusted(attempt.model, failureOf(error));
          if (!model) throw error;
          attempt = await open(model);
        }
      }
    },
  };
}
