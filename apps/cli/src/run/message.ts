import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type Image, messageOf, UsageError } from "@troupe/protocol";
import { toImage } from "@troupe/runtime";
import { fenced } from "@troupe/view";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { repeated } from "../parsers.ts";

const MEGABYTE = 1024 * 1024;
const MOST_TEXT_MB = 10;
const MOST_IMAGE_MB = 3.75;

const READ_FAILURES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

export interface MessageFlags {
  promptFile?: string;
  image?: string[];
  stdin?: boolean;
}

export const addMessageOptions = (command: Command): Command =>
  command
    .option("--prompt-file <file>", "read the text from a file")
    .option("--stdin", "attach standard input to the text")
    .option("--image <file>", "attach a PNG, JPEG, GIF or WebP image (repeatable)", repeated);

/** Stops at the limit, so that an endless source is refused too. */
async function readBytes(source: Readable, name: string, mostMb: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > mostMb * MEGABYTE) throw new Error(`it is larger than ${mostMb} MB`);
      chunks.push(chunk);
    }
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    throw new UsageError(`Cannot read ${name}: ${READ_FAILURES[code] ?? messageOf(error)}.`);
  }
  return Buffer.concat(chunks);
}

export async function readText(path: string): Promise<string> {
  const name = path === "-" ? "stdin" : path;
  const bytes = await readBytes(path === "-" ? process.stdin : createReadStream(path), name, MOST_TEXT_MB);
  const text = legacyHookDecode(bytes, "utf-8");
  const garbled = text.includes("\ufffd") && !bytes.includes("\ufffd");
  if (garbled || text.includes("\0")) throw new UsageError(`Cannot read ${name} as text: save it as UTF-8.`);
  return text.replace(/\r\n?/g, "\n").trimEnd();
}

async function readImage(path: string): Promise<Image> {
  return toImage(await readBytes(createReadStream(path), path, MOST_IMAGE_MB), path);
}

/** Whether the text itself comes from stdin. */
const isFromStdin = ([argument]: readonly string[], { promptFile }: MessageFlags): boolean =>
  argument === "-" || promptFile === "-" || promptFile === "/dev/stdin";

export const readsStdin = (words: readonly string[], flags: MessageFlags): boolean =>
  flags.stdin === true || isFromStdin(words, flags);

/** The fence keeps what looks like a mention or a slash command in the input from being taken for one. */
async function withStdin(cli: Cli, text: string | undefined): Promise<string> {
  const input = await readText("-");
  if (text === undefined) return input;
  if (input !== "") return `${text}\n\nStandard input:\n${fenced(input)}`;
  cli.warn("There is nothing on stdin to attach.");
  return text;
}

/** What the user says: the one argument, stdin if that is `-`, or `--prompt-file`; then what `--stdin` attaches. */
export async function readMessage(
  cli: Cli,
  words: readonly string[],
  flags: MessageFlags,
  noun: "prompt" | "message" = "prompt",
): Promise<{ text?: string; images?: Image[] }> {
  const [argument, ...excess] = words;
  const { promptFile, image, stdin } = flags;
  if (excess.length > 0) throw new UsageError("Too many arguments: put the text in quotes, so that it is one.");
  if (argument !== undefined && promptFile !== undefined) {
    throw new UsageError("Give the text as an argument or with --prompt-file, not both.");
  }
  if (!readsStdin(words, flags)) cli.ignoreStdin();
  const images = image && (await Promise.all(image.map(readImage)));
  const path = argument === "-" ? argument : promptFile;
  const given = path === undefined ? argument : await readText(path);
  const text = stdin && !isFromStdin(words, flags) ? await withStdin(cli, given) : given;
  if ((given ?? text)?.trim() === "") throw new UsageError(`The ${noun} is empty.`);
  if (text === undefined && images) throw new UsageError(`An image needs a ${noun} to go with it.`);
  return { text, images };
}
