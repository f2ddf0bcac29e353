import { createHash } from "node:crypto";
import * as z from "zod";
import type { Conversation, Item, SeenMessage } from "./types.ts";

export const JsonObject = z.record(z.string(), z.unknown());
export const JsonArguments = z
  .string()
  .transform((json): unknown => JSON.parse(json))
  .pipe(JsonObject);

/** A list of parts, for which a bare string stands in as one part of text. */
export const listOf = <Part extends z.ZodType>(part: Part, type = "text") =>
  z.preprocess((value) => (typeof value === "string" ? [{ type, text: value }] : value), z.array(part));

export function demand(condition: unknown, complaint: string): asserts condition {
  if (!condition) throw new Error(complaint);
}

/** Like a real signature, it holds only for these words and the model that wrote them. */
export const sign = (model: string, text: string): string =>
  `signed-${createHash("sha256").update(`${model}\n${text}`).digest("base64url")}`;

/** Groups items into alternating messages, and applies the rules that all providers share. */
export function messagesOf({ tools, items }: Conversation): SeenMessage[] {
  checkTools(tools);
  const messages: SeenMessage[] = [];
  let current: SeenMessage | undefined;
  for (const item of items) {
    if (current?.role !== item.role) {
      current = { role: item.role, text: "", reasoning: [], images: [], calls: [], results: [] };
      messages.push(current);
    }
    add(current, item);
  }
  demand(messages[0]?.role === "user" && current?.role === "user", "the first and last messages must be the user's");
  checkCalls(messages);
  return messages;
}

function add(message: SeenMessage, item: Item): void {
  switch (item.type) {
    case "text":
      message.text += message.text && item.text ? `\n${item.text}` : item.text;
      break;
    case "reasoning":
      message.reasoning.push(item.text);
      break;
    case "image":
      message.images.push(item.url);
      break;
    case "call":
      message.calls.push({ id: item.id, name: item.name, args: item.args });
      break;
    case "result": {
      demand(message.text === "", `the result of ${item.id} must come before any text`);
      const at = item.text.endsWith("</environment_details>") ? item.text.lastIndexOf("\n\n<environment_details>") : -1;
      message.results.push({ id: item.id, text: at < 0 ? item.text : item.text.slice(0, at), isError: item.isError });
      if (at >= 0) message.text = item.text.slice(at).trimStart();
    }
  }
}

function checkTools(tools: Conversation["tools"]): void {
  const names = new Set<string>();
  for (const { name, parameters } of tools) {
    demand(/^[\w-]{1,64}$/.test(name), `illegal tool name: ${name}`);
    demand(!names.has(name), `two tools are named ${name}`);
    demand(parameters.type === "object" && parameters.properties, `${name}: expected an object schema with properties`);
    for (const key of Object.keys(parameters.properties)) {
      demand(/^[\w.-]{1,64}$/.test(key), `${name}: illegal property key: ${key}`);
    }
    names.add(name);
  }
}

function checkCalls(messages: SeenMessage[]): void {
  const used = new Set<string>();
  const open = new Set<string>();
  for (const { calls, results } of messages) {
    for (const { id } of results) demand(open.delete(id), `the result of ${id} has no call in the message before`);
    demand(open.size === 0, `calls without a result in the next message: ${[...open].join(", ")}`);
    for (const { id } of calls) {
      demand(!used.has(id), `the call id ${id} is used twice`);
      used.add(id);
      open.add(id);
    }
  }
}
