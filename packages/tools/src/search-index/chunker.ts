import type { Parser } from "web-tree-sitter";
import { grammarOf } from "../grammars.ts";
import { parserFor } from "../tree-sitter.ts";
import { type Chunk, chunksOf } from "./chunks.ts";

const PARSE_MS = 2000;

/** Cuts files into chunks, loading each grammar when it is first needed. */
export class Chunker {
  readonly #parsers = new Map<string, Parser>();

  async chunk(path: string, text: string): Promise<Chunk[]> {
    const grammar = grammarOf(path);
    if (!grammar) return chunksOf(text);
    const parser = this.#parsers.get(grammar) ?? (await parserFor(grammar));
    this.#parsers.set(grammar, parser);
    const deadline = performance.now() + PARSE_MS;
    const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
    try {
      return chunksOf(text, tree?.rootNode);
    } finally {
      tree?.delete();
      // A parse that was given up would otherwise go on with the next file.
      parser.reset();
    }
  }

  close(): void {
    for (const parser of this.#parsers.values()) parser.delete();
    this.#parsers.clear();
  }
}
