import type { Node } from "web-tree-sitter";

export interface Word {
  /** Without its quotes and escapes. */
  text: string;
  /** Whether the program gets exactly `text`: there is no variable, substitution or pattern in it. */
  literal: boolean;
  /** As it is written. */
  source: string;
}

const EXPANDS = /[*?[{]|^~/;

export const withoutEscapes = (text: string): string => text.replace(/\\./gs, "_");

export const wordOf = (node: Node): Word => ({ ...meaningOf(node), source: node.text });

function meaningOf(node: Node): Omit<Word, "source"> {
  const { type, text } = node;
  switch (type) {
    case "raw_string":
      return { text: text.slice(1, -1), literal: true };
    case "string":
      return {
        text: text.slice(1, -1).replace(/\\\n|\\([$`"\\])/g, "$1"),
        literal: !/`|\$[^\s"]/.test(withoutEscapes(text)),
      };
    case "command_name":
    case "concatenation": {
      const parts = node.children.map(wordOf);
      const joined = parts.map((part) => part.text).join("");
      // A lone pair of braces, as find and xargs use it, expands to nothing else.
      return { text: joined, literal: text === "{}" || parts.every((part) => part.literal) };
    }
    case "word":
    case "number":
      return { text: text.replace(/\\(.)/gs, "$1"), literal: !EXPANDS.test(withoutEscapes(text)) };
    default:
      return { text, literal: /^[\w=]+$/.test(text) };
  }
}
