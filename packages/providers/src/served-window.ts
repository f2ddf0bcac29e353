import * as z from "zod";
import type { Endpoint } from "./endpoint.ts";
import { createFetch } from "./http.ts";
import { askForModels } from "./listing.ts";

const ANSWER_MS = 5000;
const LOADING_MS = 5 * 60_000;

const tokens = z.int().positive().optional();
const OllamaModels = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });
const LmStudioModel = z.object({ loaded_context_length: tokens });

const within = (ms: number, signal: AbortSignal) => AbortSignal.any([signal, AbortSignal.timeout(ms)]);

/** A request to the server's own API, which stands beside its `/v1`. */
async function ownApi(endpoint: Endpoint, path: string, signal: AbortSignal, body?: object): Promise<unknown> {
  const { baseUrl = "", key } = endpoint;
  const response = await createFetch(endpoint)(baseUrl.replace(/(\/v1)?\/*$/, "") + path, {
    signal,
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key.value}` }) },
    ...(body ? { method: "POST", body: JSON.stringify(body) } : { method: "GET" }),
  });
  return response.json();
}

/** Ollama picks a window as it loads a model, by its settings and the memory that it finds. */
async function ollamaWindow(endpoint: Endpoint, model: string, signal: AbortSignal) {
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  async function loaded() {
    const { models } = OllamaModels.parse(await ownApi(endpoint, "/api/ps", within(ANSWER_MS, signal)));
    return models.find(({ name }) => names.includes(name.toLowerCase()));
  }
  const found = await loaded();
  if (found) return found.context_length;
  // With no prompt this only loads the model, as the next request would.
  await ownApi(endpoint, "/api/generate", within(LOADING_MS, signal), { model, stream: false });
  return (await loaded())?.context_length;
}

/** The window that a server gives a model, if it says. */
export async function askForWindow(provider: string, endpoint: Endpoint, model: string, signal: AbortSignal) {
  if (provider === "ollama") return ollamaWindow(endpoint, model, signal);
  if (provider === "lmstudio") {
    const answer = await ownApi(endpoint, `/api/v0/models/${encodeURI(model)}`, within(ANSWER_MS, signal));
    return LmStudioModel.parse(answer).loaded_context_length;
  }
  const models = await askForModels(endpoint, within(ANSWER_MS, signal));
  // llama.cpp serves its one model under any name.
  return (models.length === 1 ? models[0] : models.find(({ id }) => id === model))?.contextWindow;
}
