import { type Chunk, type Failure, type Message, type ModelRequest, messageOf, UsageError } from "@troupe/protocol";
import * as z from "zod";
import { windowStatedIn } from "./stated-window.ts";

const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits?)|credit balance|out of credits|spend(ing)?[_ ]limit|usage limits?\b|billing_|exceeded your current quota|exceeded_current_quota/i;
const BAD_KEY =
  /authentication_error|permission_error|api[_ ]key[_ ](not valid|invalid|expired)|(invalid|incorrect)[_ ]api[_ ]key|login fail/i;
const RATE_LIMIT = /rate[_ ]limit|throttl|too many requests/i;
const OVERFLOW =
  /context[_ ](length|window|size|limit)|(prompt|input) (is )?too long|maximum (prompt|allowed input) length|reduce the length of the messages|prompt exceeds|input token count.*exceeds|exceeded model token limit|request_too_large|too_many_prompt_tokens|range of input length|token count of \d+ exceeds the limit/i;
const STALE_REASONING =
  /invalid .?(signature|data).? in .?(redacted_)?thinking|thinking.? blocks?.*(cannot be modified|different)|encrypted[_ ]content.*(verif|decrypt)|invalid_encrypted_content|thinking\.signature|thought[_ ]signature|required (following|'reasoning') item/i;
const REFUSAL =
  /invalid_request|invalid_prompt|not_found|validationException|content_filter|_policy|policy_violation|data_residency/i;
/** Some servers that take no images say only that they expected text. */
const ABOUT_IMAGES = /image|multi-?modal|\bvision|content must be a string|content\.type is invalid/i;
/** llama.cpp and Ollama say this with a 500. */
const NO_IMAGE_INPUT = /image input/i;
const PROXY_REFUSAL = /^Proxy response \((40[37])\)/;
/** One request is over the whole limit for a minute, so no wait would help. */
const OVER_ANY_RATE = /request too large for/i;
const NO_CLOUD_CREDENTIALS = /^Failed to (acquire Google OAuth|resolve AWS) credentials/;
const NETWORK_ERROR_CODE = /^E[A-Z_]+$/;
const BAD_CERTIFICATE = /CERT_|_CERT\b|UNABLE_TO_VERIFY/;

/** The union of the shapes that providers give an error. Any field may be missing, or hold something else. */
const optional = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const Complaint = z.object({
  error: z.unknown().optional(),
  base_resp: z.unknown().optional(),
  message: optional(z.string()),
  status_msg: optional(z.string()),
  code: optional(z.int().min(400).max(599)),
  metadata: optional(z.object({ raw: z.string() })),
});
/** Lazy, because the first mention of `Headers` makes Node load all of `fetch`. */
const ResponseHeaders = z.lazy(() => z.instanceof(Headers));
const SdkError = z.object({ status: z.number(), error: z.unknown(), headers: optional(ResponseHeaders) });

function complaintIn(body: unknown): { words: string; status?: number } {
  if (Array.isArray(body)) return complaintIn(body[0]);
  const { error, base_resp, message, status_msg, code, metadata } = Complaint.safeParse(body).data ?? {};
  if (error ?? base_resp) return complaintIn(error ?? base_resp);
  // OpenRouter wraps the words of the provider behind it.
  const words = [message ?? status_msg, metadata?.raw].filter(Boolean).join(": ");
  return { words: words || (typeof body === "string" ? body : JSON.stringify(body ?? null)), status: code };
}

function retryAfterMsOf(text: string, headers: Headers | undefined): number | undefined {
  const retryAfter = headers?.get("retry-after") || undefined;
  const ms = [
    Number(headers?.get("retry-after-ms") || undefined),
    Number(retryAfter) * 1000,
    Date.parse(retryAfter ?? "") - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(text)?.[1]) * 1000,
  ].find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, Math.ceil(ms));
}

function kindOf(status: number | undefined, text: string): Failure["kind"] {
  // Groq could not parse the model's call. It quotes the call, which may hold any of the words below.
  if (text.includes("tool_use_failed")) return "transient";
  // OpenRouter sets credit aside for each running request, and frees it when that ends.
  if (text.includes("in_flight_budget_exhausted")) return "rate_limited";
  // OpenRouter's moderation.
  if (status === 403 && /flagged/i.test(text)) return "refused";
  if (status === 401 || status === 402 || status === 403 || status === 407) return "outage";
  // Google words a limit for the minute just as OpenAI words an empty account.
  if (text.includes("RESOURCE_EXHAUSTED")) return /PerDay/.test(text) ? "outage" : "rate_limited";
  if (NO_CREDIT.test(text) || BAD_KEY.test(text)) return "outage";
  if (OVER_ANY_RATE.test(text)) return "context_overflow";
  if (status === 429 || RATE_LIMIT.test(text)) return "rate_limited";
  if (status === 413 || OVERFLOW.test(text)) return "context_overflow";
  if (STALE_REASONING.test(text)) return "stale_reasoning";
  if ((status && status >= 500 ? NO_IMAGE_INPUT : ABOUT_IMAGES).test(text)) return "refused_image";
  if (status === undefined) return REFUSAL.test(text) ? "refused" : "transient";
  return status >= 500 || status === 408 || status === 409 ? "transient" : "refused";
}

/** Classifies what a provider said: the body of an error response, or an error event in a stream. */
export function failureIn(body: unknown, httpStatus?: number, headers?: Headers): Failure {
  const { words, status } = complaintIn(body);
  const text = typeof body === "string" ? body : JSON.stringify(body ?? null);
  const retryAfterMs = retryAfterMsOf(text, headers);
  const location = headers?.get("location");
  const kind = kindOf(httpStatus ?? status, text);
  const contextWindow = kind === "context_overflow" ? windowStatedIn(text) : undefined;
  return {
    kind,
    message: httpStatus ? `HTTP ${httpStatus}: ${location ? `moved to ${location}` : words}` : words,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(contextWindow && { contextWindow }),
  };
}

/** Classifies whatever was thrown while a request was sent or its answer read. */
export function failureOf(error: unknown): Failure {
  const cause = rootCauseOf(error);
  if (cause instanceof UsageError) return { kind: "outage", message: cause.message };
  if (error instanceof z.ZodError) return unreadable(z.prettifyError(error));
  // The parser's own message would quote a few characters, which could be part of a key.
  if (error instanceof SyntaxError) return unreadable("it is not JSON.");
  const { data } = SdkError.safeParse(error);
  if (data) return failureIn(data.error ?? messageOf(error).replace(/^\d+ /, ""), data.status, data.headers);
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  if (NO_CLOUD_CREDENTIALS.test(messageOf(error)) && !NETWORK_ERROR_CODE.test(code)) {
    return { kind: "outage", message: `The cloud's credentials are unusable: ${messageOf(cause)}` };
  }
  const proxyStatus = PROXY_REFUSAL.exec(messageOf(cause))?.[1];
  if (proxyStatus) {
    const why = proxyStatus === "407" ? "wants a valid user and password in its URL" : "forbids this connection";
    return { kind: "outage", message: `The proxy in HTTPS_PROXY ${why} (HTTP ${proxyStatus}).` };
  }
  const message = `The connection to the provider failed: ${messageOf(cause) || code}`;
  return { kind: BAD_CERTIFICATE.test(code) ? "outage" : "transient", message };
}

const unreadable = (why: string): Failure => ({
  kind: "transient",
  message: `The provider's answer is unreadable: ${why}`,
});

function rootCauseOf(error: unknown): unknown {
  if (error instanceof AggregateError) return rootCauseOf(error.errors.at(-1));
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : error;
}

const holdsImage = (message: Message): boolean =>
  message.role === "user" &&
  (message.parts.some(({ type }) => type === "image") || message.results.some(({ images }) => images.length > 0));

/** Words about images may have any cause in a request that holds none. */
export const judged = (failure: Failure, { messages }: ModelRequest): Failure =>
  failure.kind === "refused_image" && !messages.some(holdsImage) ? { ...failure, kind: "refused" } : failure;

export const failed = (failure: Failure): Chunk => ({ type: "failure", failure });

/** The last chunk of a reply, from the reason that any provider gives for its end. */
export function endOf(reason: string, explanation?: string | null): Chunk {
  const message = `The provider ended the reply with "${reason}"${explanation ? `: ${explanation}` : "."}`;
  if (/^(length|model_length|max_tokens|max_output_tokens)$/.test(reason)) return { type: "finish", reason: "length" };
  if (reason === "model_context_window_exceeded") return failed({ kind: "context_overflow", message });
  if (/error|failed|timeout|abort|insufficient|malformed/i.test(reason)) return failed({ kind: "transient", message });
  if (/refusal|content_filter|sensitive|safety/i.test(reason))
    return failed({ kind: "refused", message, byModel: true });
  return { type: "finish", reason: "stop" };
}
