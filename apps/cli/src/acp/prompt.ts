import { isAbsolute, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { Image, UsageError } from "@troupe/protocol";
import { toImage } from "@troupe/runtime";
import { fenced } from "@troupe/view";

export interface Said {
  text: string;
  images: Image[];
}

function imageOf(mediaType: string | null | undefined, base64: string): Image {
  if (Image.shape.mediaType.safeParse(mediaType).success) return toImage(Buffer.from(base64, "base64"));
  throw new UsageError(`Troupe takes text and PNG, JPEG, GIF or WebP images, not ${mediaType ?? "other data"}.`);
}

/** The path from the workspace's root, under any of its names, if the URI names something in it. */
function pathIn(roots: readonly string[], uri: string): string | undefined {
  if (!uri.startsWith("file:///")) return undefined;
  const paths = roots.map((root) => relative(root, fileURLToPath(uri)));
  return paths.find((path) => !/^\.\.(\/|$)/.test(path) && !isAbsolute(path) && !/["\n]/.test(path));
}

/** An editor's prompt as a message. A link to a file becomes a mention, which the runtime reads under its own rules. */
export function saidIn(blocks: readonly ContentBlock[], roots: readonly string[]): Said {
  const words: string[] = [];
  const attachments: string[] = [];
  const images: Image[] = [];
  for (const block of blocks) {
    if (block.type === "text") words.push(block.text);
    else if (block.type === "resource_link") {
      const path = pathIn(roots, block.uri);
      words.push(path === undefined ? block.uri : `@"/${path}"`);
    } else if (block.type !== "resource") images.push(imageOf(block.mimeType, block.data));
    else if ("text" in block.resource) {
      const { uri, text } = block.resource;
      const path = pathIn(roots, uri);
      const name = path === undefined ? uri : path + new URL(uri).hash;
      words.push(name);
      // In a fence, nothing counts as a mention or a command.
      attachments.push(`${name}:\n${fenced(text)}`);
    } else images.push(imageOf(block.resource.mimeType, block.resource.blob));
  }
  const sentence = words.reduce((left, right) => left + (/\S$/.test(left) && /^\S/.test(right) ? " " : "") + right, "");
  const text = [sentence, ...attachments].join("\n\n").trim() || (images.length > 0 ? "See the images." : "");
  if (!text) throw new UsageError("The prompt is empty.");
  return { text, images };
}
