import { createHash } from "node:crypto";
import {
  type Block,
  type CallResult,
  type Image,
  type Message,
  type Part,
  type ToolSpec,
  textOf,
  type UserMessage,
} from "@troupe/protocol";
import type { Model } from "./catalogue.ts";

const NO_OUTPUT = "(no output)";
const NO_IMAGE = "(An image is left out here, because this model reads only text.)";

/** Text that was cut may end in half a surrogate pair, which providers refuse as invalid JSON. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\\\|\\ud[89a-f]../g, (match) => (match === "\\\\" ? match : "\ufffd"));
}

/** A history is kept as bytes, so that sending it again costs one copy and no encoding. */
export const encoded = (value: unknown): Buffer => Buffer.from(toJson(value));

const COMMA = Buffer.from(",");

/** A request's JSON, with lists whose items are encoded already. One that is empty is left out. */
export function bodyWith(fields: object, lists: Record<string, Buffer[]>): Buffer {
  const pieces: Buffer[] = [];
  let text = toJson(fields).slice(0, -1);
  for (const [name, items] of Object.entries(lists).filter(([, items]) => items.length > 0)) {
    for (const [index, item] of items.entries())
      pieces.push(index > 0 ? COMMA : Buffer.from(`${text},"${name}":[`), item);
    text = "]";
  }
  return Buffer.concat([...pieces, Buffer.from(`${text}}`)]);
}

/** Encodes tools, each only once, since they are most of a short request. */
export function createToolList(convert: (tool: ToolSpec) => object) {
  const known = new WeakMap<ToolSpec, Buffer>();
  return (tools: readonly ToolSpec[]): Buffer[] =>
    tools.map((tool) => {
      if (!known.has(tool)) known.set(tool, encoded(convert(tool)));
      return known.get(tool) as Buffer;
    });
}

export const dataUrlOf = ({ mediaType, base64 }: Image): string => `data:${mediaType};base64,${base64}`;

const hasText = (text: string) => /\S/.test(text);

/** The id itself if it matches, else letters and digits that always stand for it. */
export function legalId(id: string, pattern: RegExp, length = 24): string {
  if (pattern.test(id)) return id;
  return createHash("sha256").update(id).digest("base64").replace(/\W/g, "").slice(0, length);
}

function readable(result: CallResult, { textOnly }: Model): CallResult {
  if (textOnly && result.images.length > 0) return { ...result, text: `${result.text}\n${NO_IMAGE}`, images: [] };
  return hasText(result.text) ? result : { ...result, text: NO_OUTPUT };
}

/**
 * Text after a result would begin a new turn. Mistral refuses that, Claude learns to fall silent and wait for it, and
 * other models lose the reasoning that they have done so far.
 */
function withNotesInResult(message: UserMessage): UserMessage {
  const { results, parts, automatic } = message;
  const [last, notes] = [results.at(-1), textOf(parts)];
  if (!automatic || !last || !notes) return message;
  return {
    ...message,
    results: results.with(-1, { ...last, text: `${last.text}\n\n${notes}` }),
    parts: parts.filter(({ type }) => type !== "text"),
  };
}

/** The message as this model may see it: nothing blank, and nothing that only another model understands. */
function fitted(message: Message, model: Model, own: boolean): Message {
  if (message.role === "user") {
    const parts = message.parts
      .map((part): Part => (part.type === "image" && model.textOnly ? { type: "text", text: NO_IMAGE } : part))
      .filter((part) => part.type === "image" || hasText(part.text));
    return withNotesInResult({ ...message, parts, results: message.results.map((result) => readable(result, model)) });
  }
  const blocks = message.blocks
    .map((block): Block => (block.type === "call" ? { ...block, ...block.written } : block))
    .map((block): Block => (own ? block : { ...block, echo: undefined }))
    .filter((block) => block.type === "call" || (block.type === "text" ? hasText(block.text) : block.echo));
  return { ...message, blocks };
}

/**
 * Converts a history, each message only once. `own` says that this model wrote the message, or made the calls
 * that it answers.
 */
export function createHistory<T>(model: Model, convert: (message: Message, own: boolean) => T) {
  const converted = new WeakMap<Message, T>();
  return (messages: readonly Message[]): T[] => {
    let own = false;
    return messages.map((message) => {
      if (message.role === "assistant") {
        own = message.author.provider === model.provider && message.author.model === model.model;
      }
      let form = converted.get(message);
      if (form === undefined) {
        form = convert(fitted(message, model, own), own);
        converted.set(message, form);
      }
      return form;
    });
  };
}

/** Reasoning is valid only with what it led to. */
export const withoutTrailing = <T>(items: T[], isReasoning: (item: T) => boolean): T[] =>
  items.slice(0, items.findLastIndex((item) => !isReasoning(item)) + 1);
