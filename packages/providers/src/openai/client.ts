import { APIError, OpenAI } from "openai";
import { overrideHeadersIn } from "../connection.ts";
import type { Endpoint } from "../endpoint.ts";
import { createFetch } from "../http.ts";

export class Client extends OpenAI {
  constructor(endpoint: Endpoint) {
    const { baseUrl, key } = endpoint;
    const fetch = createFetch(endpoint);
    // Whatever is left unset here, the SDK would read from `process.env`.
    const unused = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
    // The SDK insists on a key, even for a server that takes none.
    const authorization = key ? `Bearer ${key.value}` : null;
    const defaultHeaders = [
      ...Object.entries(overrideHeadersIn("OPENAI_CUSTOM_HEADERS", null)),
      ["authorization", authorization],
    ];
    super({ ...unused, baseURL: baseUrl, apiKey: "unused", defaultHeaders, fetch, maxRetries: 0, logLevel: "off" });
  }

  /** The SDK keeps only a body's `error` field, and many servers put their words elsewhere. */
  protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
    return new APIError(status, body, text, headers);
  }
}
