import { type Image, messageOf, UsageError } from "@troupe/protocol";
import { imageMeta } from "image-meta";
import { ToolError } from "../outcome.ts";

/** Providers take 5 MB of base64. */
const MAX_MB = 3.75;
const MAX_SIDE = 8000;

const SIGNATURES: [Image["mediaType"], RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

export function mediaTypeOf(bytes: Buffer): Image["mediaType"] | undefined {
  const start = bytes.toString("hex", 0, 12);
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

/**
 * A picture for the model, or `undefined` if the bytes are none. One that a provider would refuse is an error here,
 * because in the conversation it would fail every later request.
 */
export function imageOf(bytes: Buffer, name: string): Image | undefined {
  const mediaType = mediaTypeOf(bytes);
  if (!mediaType) return undefined;
  const side = longestSide(bytes);
  if (!side) throw new ToolError(`${name} is a damaged image.`);
  if (side > MAX_SIDE || bytes.length > MAX_MB * 2 ** 20) {
    throw new ToolError(`${name} is too large to show: the limits are ${MAX_MB} MB and ${MAX_SIDE} pixels a side.`);
  }
  return { type: "image", mediaType, base64: bytes.toString("base64") };
}

/** A picture that a person attaches to a message, under the same limits. Throws a UsageError that calls it `name`. */
export function toImage(bytes: Buffer, name = "The image"): Image {
  try {
    const image = imageOf(bytes, name);
    if (image) return image;
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  throw new UsageError(`${name} is not a PNG, JPEG, GIF or WebP image.`);
}

function longestSide(bytes: Buffer): number | undefined {
  try {
    const { type, width = 0, height = 0 } = imageMeta(bytes);
    const isCutShort = type === "png" && !bytes.includes("IEND");
    return isCutShort ? undefined : Math.max(width, height);
  } catch {
    return undefined;
  }
}
