import { isDeepStrictEqual } from "node:util";
import { type Image, messageOf, type Outcome } from "@troupe/protocol";
import * as z from "zod";
import { imageOf } from "../documents/image.ts";

const MAX_IMAGES = 4;

const optionalText = z.string().nullish();
const Payload = z.object({ text: optionalText, data: optionalText, blob: optionalText, mimeType: optionalText });
const Item = Payload.extend({ type: optionalText, uri: optionalText, name: optionalText, resource: Payload.nullish() });
type Item = z.infer<typeof Item>;

/** Looser than the protocol: by the time that a result is parsed the call has had its effect. */
export const ToolResult = z.object({
  content: z.array(Item).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export const ResourceResult = z.object({ contents: z.array(Item) });

export const PromptResult = z.object({ messages: z.array(z.object({ content: Item })) });

export function outcomeOf({ content, structuredContent, isError }: z.infer<typeof ToolResult>): Outcome {
  const images: Image[] = [];
  const texts = (content ?? []).map((item) => textOf(item, images));
  if (structuredContent != null && !isRepeatedIn(texts, structuredContent))
    texts.push(JSON.stringify(structuredContent));
  const text = texts.join("\n").trim() || "(The result is empty.)";
  return { status: isError ? "error" : "ok", text, ...(images.length > 0 && { images }) };
}

/** Most servers repeat their data as text, and many wrap a plain result in an object with one key. */
function isRepeatedIn(texts: readonly string[], data: unknown): boolean {
  const values = typeof data === "object" ? Object.values(data ?? {}) : [];
  const forms = values.length === 1 ? [data, ...values] : [data];
  const parsed = texts.map(jsonOrText);
  return [...texts, ...parsed, parsed].some((said) => forms.some((form) => isDeepStrictEqual(form, said)));
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function textOf(item: Item, images: Image[]): string {
  if (item.type === "resource_link") return `[Resource ${item.uri}: ${item.name}]`;
  const { text, data, blob, mimeType } = item.resource ?? item;
  if (typeof text === "string") return text;
  const bytes = Buffer.from(data ?? blob ?? "", "base64");
  if (mimeType?.startsWith("text/")) return bytes.toString();
  try {
    const image = images.length < MAX_IMAGES && imageOf(bytes, "An attachment");
    if (image) return `[Image ${images.push(image)}]`;
  } catch (error) {
    return `[${messageOf(error)}]`;
  }
  return `[${bytes.length} bytes of ${mimeType ?? item.type ?? "data"}, not shown]`;
}
