import { type Decoded, decodeText, type Encoding, encodeText } from "@troupe/workspace";

const BOM = "\uFEFF";

/** Puts `text` in the place of the characters of `TextFile.text` from `start` up to `end`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

export const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");

/** A file as plain text, and the way back: whatever a change does not touch keeps its bytes. */
export class TextFile {
  readonly bytes: Buffer;
  /** With no BOM, and `\n` for every line end. */
  readonly text: string;
  /** `undefined` if it is unknown. */
  readonly encoding: Encoding | undefined;
  readonly #raw: string;
  readonly #encode: (raw: string) => Buffer;
  /** Each line's own ending, in order. */
  readonly #endings: string[];

  /** `undefined` for a binary file. */
  static from(bytes: Buffer, project?: Encoding): TextFile | undefined {
    const decoded = decodeText(bytes, project);
    return decoded && new TextFile(bytes, decoded, project);
  }

  private constructor(bytes: Buffer, { text: decoded, encoding }: Decoded, project: Encoding | undefined) {
    const bom = decoded.startsWith(BOM) ? BOM : "";
    const lineEnd = decoded.includes("\n") ? /\r?\n/g : /\r/g;
    this.bytes = bytes;
    this.encoding = encoding;
    this.#raw = decoded.slice(bom.length);
    this.#encode = (raw) => encodeText(bom + raw, bytes, project);
    this.#endings = this.#raw.match(lineEnd) ?? [];
    this.text = this.#raw.replace(lineEnd, "\n");
  }

  /** The file's bytes after splices that do not overlap. New lines end as the line that they are put in does. */
  splice(splices: readonly Splice[]): Buffer {
    let raw = "";
    let at = 0;
    let line = 0;
    const endingOf = (index: number) => this.#endings[index] ?? this.#endings.at(-1) ?? "\n";
    const passTo = (end: number) => {
      const passed = this.text.slice(at, end).replace(/\n/g, () => endingOf(line++));
      at = end;
      return passed;
    };
    for (const { start, end, text } of splices.map((one) => this.#narrow(one)).sort((a, b) => a.start - b.start)) {
      raw += passTo(start);
      raw += text.replaceAll("\n", endingOf(line));
      passTo(end);
    }
    return this.#encode(raw + passTo(this.text.length));
  }

  /** The file's bytes with all new content. Content with carriage returns of its own keeps its own line ends. */
  overwrite(content: string): Buffer {
    const text = content.startsWith(BOM) ? content.slice(1) : content;
    return text.includes("\r") ? this.#encode(text) : this.splice([{ start: 0, end: this.text.length, text }]);
  }

  /** Leaves out the start and the end that would stay the same, so that mixed line ends survive in them. */
  #narrow({ start, end, text }: Splice): Splice {
    let [from, to] = [0, text.length];
    for (; start < end && from < to && this.text[start] === text[from]; start++) from++;
    for (; start < end && from < to && this.text[end - 1] === text[to - 1]; end--) to--;
    return { start, end, text: text.slice(from, to) };
  }
}
