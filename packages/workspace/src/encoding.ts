import { isAscii, isUtf8 } from "node:buffer";
import { utf16fromStringLoose, utf16toStringLoose } from "@exodus/bytes/utf16.js";

/** Both directions throw for what the encoding cannot hold. */
export interface Encoding {
  name: string;
  decode(bytes: Uint8Array): string;
  encode(text: string): Uint8Array;
}

export interface Decoded {
  text: string;
  /** `undefined` if nothing says what it is. Then each byte that is not UTF-8 is a lone surrogate in `text`. */
  encoding: Encoding | undefined;
}

export const UTF_8: Encoding = {
  name: "UTF-8",
  decode: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString(),
  encode: (text) => Buffer.from(text),
};

const utf16 = (format: "uint8-le" | "uint8-be"): Encoding => ({
  name: "UTF-16",
  decode: (bytes) => utf16toStringLoose(bytes, format),
  encode: (text) => utf16fromStringLoose(text, format) as Uint8Array,
});
const BY_BOM = new Map([
  ["fffe", utf16("uint8-le")],
  ["feff", utf16("uint8-be")],
]);

const MULTI_BYTE = ["gbk", "gb18030", "big5", "euc-jp", "shift_jis", "euc-kr"];

/** A project's encoding, by its name in the WHATWG Encoding Standard; `undefined` for UTF-8. */
export async function loadEncoding(name = "utf-8"): Promise<Encoding | undefined> {
  if (name === "utf-8") return undefined;
  if (MULTI_BYTE.includes(name)) {
    const { createMultibyteDecoder, createMultibyteEncoder } = await import("@exodus/bytes/multi-byte.js");
    return { name, decode: (bytes) => createMultibyteDecoder(name)(bytes), encode: createMultibyteEncoder(name) };
  }
  const { createSinglebyteDecoder, createSinglebyteEncoder } = await import("@exodus/bytes/single-byte.js");
  return { name, decode: createSinglebyteDecoder(name), encode: createSinglebyteEncoder(name) };
}

const SNIFFED_BYTES = 8000;

/** Goes by a byte order mark, else by being valid UTF-8, else by the project's encoding. `undefined` for binary data. */
export function decodeText(bytes: Buffer, project?: Encoding): Decoded | undefined {
  const marked = bytes.length % 2 === 0 ? BY_BOM.get(bytes.toString("hex", 0, 2)) : undefined;
  if (marked) return { text: marked.decode(bytes), encoding: marked };
  if (bytes.subarray(0, SNIFFED_BYTES).includes(0)) return undefined;
  if (isUtf8(bytes)) return { text: bytes.toString(), encoding: project && isAscii(bytes) ? project : UTF_8 };
  const text = project && decoded(bytes, project);
  return text === undefined ? { text: withStrayBytes(bytes), encoding: undefined } : { text, encoding: project };
}

/** The bytes of `text` in the place of `before`. Throws rather than mix two encodings, or lose a character. */
export function encodeText(text: string, before: Buffer, project?: Encoding): Buffer {
  const { text: old, encoding } = decodeText(before, project) ?? { text: before.toString(), encoding: UTF_8 };
  if (encoding === UTF_8) {
    if (project && mayAlsoBe(project, old) && addsNonAscii(text, old)) {
      throw new Error(
        `This file is valid both as UTF-8 and as ${project.name}, so only ASCII can be written to it, and not right after ` +
          `other text. As ${project.name} that text reads: ${project.decode(before).match(NOT_ASCII)?.slice(0, 9).join(" ")}. ` +
          "Escape the rest, or change the file with a command.",
      );
    }
    return Buffer.from(text);
  }
  if (!encoding) return keepingStrayBytes(text, old);

  const { name } = encoding;
  if (!encoded(old, encoding)?.equals(before)) {
    throw new Error(`Saving this file as ${name} would alter bytes that you did not touch. Change it with a command.`);
  }
  const bytes = encoded(text, encoding);
  if (!bytes) {
    const lacking = [...new Set(text)].find((character) => !encoded(character, encoding));
    throw new Error(`This file's encoding is ${name}, which has no "${lacking}". Escape it, or convert the file.`);
  }
  if (encoding === project && isUtf8(bytes) && !isAscii(bytes)) {
    throw new Error(`In ${name} this text is also valid UTF-8, and would be read back as that. Reword or escape it.`);
  }
  return bytes;
}

/** About one Chinese character in four is also a two-byte character of UTF-8, so more than this many are no accident. */
const MOST_BY_CHANCE = 8;

/** Whether a file that reads as this UTF-8 text may be a few words in the project's encoding. */
function mayAlsoBe(project: Encoding, text: string): boolean {
  if (!MULTI_BYTE.includes(project.name) || /[^\0-\u07FF]/.test(text)) return false;
  const { size } = new Set(text.match(/\P{ASCII}/gu));
  return size > 0 && size <= MOST_BY_CHANCE && decoded(Buffer.from(text), project) !== undefined;
}

function decoded(bytes: Buffer, { decode }: Encoding): string | undefined {
  try {
    return decode(bytes);
  } catch {
    // It is in some other encoding, or damaged.
    return undefined;
  }
}

/** `undefined` unless the bytes read back as the same text: some encoders substitute a similar character. */
function encoded(text: string, { encode, decode }: Encoding): Buffer | undefined {
  try {
    const bytes = Buffer.from(encode(text));
    return decode(bytes) === text ? bytes : undefined;
  } catch {
    return undefined;
  }
}

const SEQUENCE_OR_BYTE = /[\xC2-\xDF][\x80-\xBF]|[\xE0-\xEF][\x80-\xBF]{2}|[\xF0-\xF4][\x80-\xBF]{3}|[\x80-\xFF]/g;
const STRAY_BASE = 0xdc00;
/** In GBK, Big5 and Shift JIS, the second byte of a character can look like a letter or a backslash. */
const NOT_ASCII = /\P{ASCII}+[@-~]?/gu;

/** No valid text has a lone surrogate, so one can stand for a byte without loss. */
const withStrayBytes = (bytes: Buffer): string =>
  bytes.toString("latin1").replace(SEQUENCE_OR_BYTE, (found) => {
    const sequence = Buffer.from(found, "latin1");
    return isUtf8(sequence) ? sequence.toString() : String.fromCharCode(...[...sequence].map((n) => STRAY_BASE + n));
  });

function addsNonAscii(text: string, old: string): boolean {
  const held = new Set(old.match(NOT_ASCII));
  return text.match(NOT_ASCII)?.some((run) => !held.has(run)) ?? false;
}

/** Only ASCII is the same in whatever encoding the file has, so all else must be what it already held. */
function keepingStrayBytes(text: string, old: string): Buffer {
  if (addsNonAscii(text, old)) {
    throw new Error(
      "This file is not UTF-8 and its encoding is unknown, so only ASCII can be written to it, " +
        'and not right after other text. Escape the rest, or ask the user to name the encoding in the "encoding" setting.',
    );
  }
  const parts = text.split(/([\uDC80-\uDCFF])/u);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - STRAY_BASE) : Buffer.from(part))),
  );
}
