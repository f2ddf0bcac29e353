import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { leftoverBytes, wholeCharacters } from "./utf8.ts";

/** The most bytes of one command's output that are kept on disk. */
const MAX_LOG_BYTES = 64 * 1024 * 1024;

/** ASCII's control characters, other than those that lay out text or ring a terminal's bell. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL = /[\x00-\x06\x0e-\x1f]/g;
const CONTROL_RUN = new RegExp(`${CONTROL.source}{4}`);
/** Where Unicode keeps a visible symbol for each control character, such as ␀. */
const CONTROL_PICTURES = 0x2400;
const UNDECODABLE = "\ufffd";
const BINARY_NOTE = "[binary output left out: redirect it to a file, or pipe it through od or strings]";

/** Either sign alone is found in text: `find -print0` has control characters, and Latin-1 is not UTF-8. */
const isBinary = (line: string): boolean =>
  CONTROL_RUN.test(line) || (line.includes(UNDECODABLE) && line.search(CONTROL) >= 0);

/**
 * Output as a terminal would leave it: no colours, and only the last state of a line that was drawn over.
 * A note stands for each stretch of binary data, and the lines of text around it stay.
 */
export function plainOutput(bytes: Buffer): string {
  const lines: string[] = [];
  for (const line of bytes.toString().split("\n").map(stripVTControlCharacters)) {
    if (isBinary(line)) {
      if (lines.at(-1) !== BINARY_NOTE) lines.push(BINARY_NOTE);
    } else if (lines.at(-1) !== BINARY_NOTE || !line.includes(UNDECODABLE)) {
      const shown = line.split("\r").findLast((part) => part !== "") ?? "";
      lines.push(shown.replace(CONTROL, (control) => String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0))));
    }
  }
  return lines.join("\n");
}

/** The start and the end of a stream of any length, in constant memory. */
export class Excerpt {
  readonly #half: number;
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #total = 0;

  constructor(maxBytes: number) {
    this.#half = Math.floor(maxBytes / 2);
  }

  add(bytes: Buffer): void {
    this.#total += bytes.length;
    const room = this.#half - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, bytes.subarray(0, room)]);
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(room)]).subarray(-this.#half);
  }

  get omittedBytes(): number {
    return this.#total - this.#head.length - this.#tail.length;
  }

  /** Whole characters only. A command that still runs, or was stopped, may have written a part of its last one. */
  text(): string {
    if (this.omittedBytes === 0) return plainOutput(wholeCharacters(Buffer.concat([this.#head, this.#tail])));
    const head = wholeCharacters(this.#head);
    const tail = this.#tail.subarray(leftoverBytes(this.#tail));
    const omitted = this.#total - head.length - tail.length;
    const gap = `[output truncated: ${omitted} bytes left out, from offset ${head.length}]`;
    return `${plainOutput(head)}\n${gap}\n${plainOutput(wholeCharacters(tail))}`;
  }
}

/** Keeps output in a new file, up to `MAX_LOG_BYTES`. A full disk ends the log, not the command. */
export class OutputLog {
  #file: number | undefined;
  #room = MAX_LOG_BYTES;

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.#file = openSync(path, "wx", 0o600);
  }

  add(bytes: Buffer): void {
    if (this.#file === undefined) return;
    try {
      writeFileSync(this.#file, bytes.length > this.#room ? wholeCharacters(bytes.subarray(0, this.#room)) : bytes);
      this.#room -= bytes.length;
      if (this.#room >= 0) return;
      writeFileSync(this.#file, `\n[the log ends here, at its limit of ${MAX_LOG_BYTES} bytes]\n`);
    } catch {}
    this.close();
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}
