import type { Adjustments } from "@troupe/protocol";
import { adjusted, type ServedModel, withKnownLevel } from "./adjust.ts";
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

export const connectAs = async (endpoint: Endpoint, model: ServedModel): Promise<Connection> =>
  (await APIS[endpoint.preset.api]()).connect(endpoint, withKnownLevel(model));

/** A refused request costs nothing, so one that can be adjusted is sent again at once. What worked is remembered. */
export async function connect(
  endpoint: Endpoint,
  wanted: Model,
  onAdjusted: (kept: Adjustments) => void,
): Promise<Connection> {
  const open = async (model: ServedModel) => ({ model, connection: await connectAs(endpoint, model) });
  let accepted = await open(withKnownLevel(wanted));
  return {
    ...accepted.connection,
    async send(request, signal) {
      const first = accepted;
      let attempt = first;
      for (;;) {
        try {
          const body = await attempt.connection.send(request, signal);
          if (attempt === first) return body;
          accepted = attempt;
          const { refuses, maxTokens, reasoningEffort } = attempt.model;
          onAdjusted({ refuses, maxTokens, reasoningEffort });
          return body;
        } catch (error) {
          const model = adjusted(attempt.model, failureOf(error));
          if (!model) throw error;
          attempt = await open(model);
        }
      }
    },
  };
}
