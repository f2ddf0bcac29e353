import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Model } from "../catalogue.ts";
import { type Connection, overrideHeadersIn, streamOptions } from "../connection.ts";
import type { Endpoint } from "../endpoint.ts";
import { bodyOf, createFetch } from "../http.ts";
import { createDecoder } from "./events.ts";
import { createEncoder, headersOf } from "./request.ts";

/** Whatever is left unset here, the SDK would read from `process.env`. */
export const clientOptions = (endpoint: Endpoint) =>
  ({
    fetch: createFetch(endpoint),
    maxRetries: 0,
    logLevel: "off",
    openTelemetry: false,
    webhookKey: null,
    defaultHeaders: overrideHeadersIn("ANTHROPIC_CUSTOM_HEADERS", undefined),
  }) as const;

interface Platform {
  headers?: Record<string, string>;
  /** The clouds' SDKs rewrite the body, and can do so only with text. */
  needsText?: boolean;
}

/** The Messages API, through the client of any platform that serves it. */
export function connectionThrough(client: BaseAnthropic, model: Model, platform: Platform = {}): Connection {
  const encode = createEncoder(model);
  const headers = { ...platform.headers, ...headersOf(model) };
  return {
    send(request, signal) {
      const body = encode(request);
      return client
        .post("/v1/messages", streamOptions(platform.needsText ? body.toString() : body, signal, headers))
        .asResponse()
        .then(bodyOf);
    },
    createDecoder,
  };
}
