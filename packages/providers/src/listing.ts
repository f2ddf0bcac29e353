import * as z from "zod";
import type { Endpoint } from "./endpoint.ts";
import { failureIn } from "./failure.ts";
import { createFetch } from "./http.ts";

/** Most servers list every kind of model, and say only by its name that one cannot hold a conversation. */
const NOT_FOR_CHAT =
  /embed|rerank|moderation|whisper|transcribe|\btts\b|dall-e|gpt-image|imagen|\bveo\b|\bsora\b|realtime/i;

const tokens = z.int().positive().optional().catch(undefined);
const Entry = z.object({
  id: z.string(),
  // Each server has its own word for the window: OpenRouter's, vLLM's, Anthropic's, Mistral's, Groq's and llama.cpp's.
  context_length: tokens,
  max_model_len: tokens,
  max_input_tokens: tokens,
  max_context_length: tokens,
  context_window: tokens,
  meta: z.object({ n_ctx: tokens }).optional().catch(undefined),
  supported_parameters: z.array(z.string()).optional().catch(undefined),
});
const List = z.union([
  z.array(Entry),
  z.object({ data: z.array(Entry).nullable() }).transform(({ data }) => data ?? []),
]);

function requestOf({ preset, baseUrl = "", key }: Endpoint): [url: string, headers: Record<string, string>] {
  const base = baseUrl.replace(/\/+$/, "");
  const bearer: Record<string, string> = key ? { authorization: `Bearer ${key.value}` } : {};
  if (preset.api !== "anthropic") return [`${base}/models`, bearer];
  const credential = key && key.variable !== "ANTHROPIC_AUTH_TOKEN" ? { "x-api-key": key.value } : bearer;
  return [`${base}/v1/models?limit=1000`, { ...credential, "anthropic-version": "2023-06-01" }];
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The models that a server has for a task, each with its window if the server states one. */
export async function askForModels(endpoint: Endpoint, signal: AbortSignal) {
  const [url, headers] = requestOf(endpoint);
  const response = await createFetch(endpoint)(url, { method: "GET", headers, signal });
  const body = jsonOrText(await response.text());
  if (!response.ok) throw new Error(failureIn(body, response.status, response.headers).message);
  const { data: entries } = List.safeParse(body);
  if (!entries) throw new Error("Its answer is not a list of models.");
  return entries
    .filter(
      ({ id, supported_parameters = ["tools"] }) => !NOT_FOR_CHAT.test(id) && supported_parameters.includes("tools"),
    )
    .map((entry) => ({
      // Gemini lists `models/ID`, and takes the id alone.
      id: entry.id.replace(/^models\/(?=gem)/, ""),
      contextWindow:
        entry.context_length ??
        entry.max_model_len ??
        entry.max_input_tokens ??
        entry.max_context_length ??
        entry.context_window ??
        entry.meta?.n_ctx,
    }));
}
