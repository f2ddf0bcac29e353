// A request as it went over the wire, made again by the code that sent it. No secret gets this far, and nothing is sent.
import type { ModelRequest, WireRequest } from "@troupe/protocol";
import type { ServedModel } from "./adjust.ts";
import { connectAs } from "./connect.ts";
import { type Env, endpointOf, keyVariableOf, keyVariables, setting } from "./endpoint.ts";
import { type CustomHeaders, headersFor } from "./headers.ts";
import { entryOf, PRESETS } from "./presets.ts";

const mapValues = <Value>(object: Readonly<Record<string, Value>>, map: (value: Value, name: string) => Value) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value, name)]));

/** The environment with a name in place of the key, which the process that looks need not even have. */
function withoutSecrets({ model }: ModelRequest, env: Env): Env {
  const { api, keyOptional, keyVariables: [bearer] = [] } = entryOf(PRESETS, model.provider) ?? {};
  const variable = keyVariableOf(model, env);
  const blank = Object.fromEntries(keyVariables.map((name) => [name, undefined]));
  // A cloud's other credentials would be read from files, or traded for a token over the network.
  if (api === "bedrock" || api === "vertex")
    return { ...env, ...blank, [`${model.apiKeyEnv ?? bearer}`]: "[credentials]" };
  const isSent = !keyOptional || model.apiKeyEnv || setting(env, variable);
  return { ...env, ...blank, ...(isSent && { [`${variable}`]: `[${variable}]` }) };
}

export async function rebuild(request: ModelRequest, model: ServedModel, env: Env, custom: CustomHeaders) {
  const named = mapValues(custom, (headers) => mapValues(headers, (_, name) => `[${name}]`));
  let caught: WireRequest | undefined;
  const fetch: typeof globalThis.fetch = async (input, { method = "POST", headers, body } = {}) => {
    const url = new URL(String(input));
    caught = {
      method,
      url: url.href,
      headers: { ...Object.fromEntries(new Headers(headers)), ...headersFor(url, named, {}) },
      body: await new Response(body).text(),
    };
    return new Response();
  };
  const endpoint = { ...endpointOf(request.model, withoutSecrets(request, env)), fetch };
  await (await connectAs(endpoint, model)).send(request, new AbortController().signal);
  if (!caught) throw new Error("The provider's SDK sent no request.");
  return caught;
}
