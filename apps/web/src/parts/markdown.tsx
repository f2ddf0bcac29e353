import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { Pre } from "./scrolling.tsx";

/** The lexer is slower than linear on some input, and a page must not hang on what a model wrote. */
const LONGEST_CHARS = 30_000;

const all = (tokens: readonly Token[] = []): ReactNode =>
  createElement(Fragment, null, ...tokens.map((token) => nodeOf(token as MarkedToken)));

const linked = (href: string, content: ReactNode): ReactNode =>
  /^https?:\/\//i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {content}
    </a>
  ) : (
    content
  );

function tableOf({ header, rows }: Tokens.Table): ReactNode {
  const row = (tag: string, cells: Tokens.TableCell[]) =>
    createElement("tr", null, ...cells.map(({ tokens }) => createElement(tag, null, all(tokens))));
  return (
    <table>
      <thead>{row("th", header)}</thead>
      {createElement("tbody", null, ...rows.map((cells) => row("td", cells)))}
    </table>
  );
}

const TAGS = { paragraph: "p", blockquote: "blockquote", list_item: "li", strong: "strong", em: "em", del: "del" };

/** CommonMark sees no bold in `**注意：**文字`, which has no space after its punctuation. Models write that all the time. */
const withBold = (text: string): ReactNode =>
  createElement(
    Fragment,
    null,
    ...text
      .split(/\*\*(?![\s/*])([^*]+)(?<![\s/])\*\*/)
      .map((part, index) => (index % 2 ? createElement("strong", null, part) : part)),
  );

/** Tokens become elements and never markup, so HTML stays text. An image is only a link. */
function nodeOf(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "heading":
      return <h3>{all(token.tokens)}</h3>;
    case "code":
      return <Pre>{token.text}</Pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return tableOf(token);
    case "link":
      return linked(token.href, all(token.tokens));
    case "image":
      return linked(token.href, `[${token.text || token.href}]`);
    case "br":
    case "hr":
      return createElement(token.type);
    case "text":
      return token.tokens ? all(token.tokens) : withBold(token.text);
    case "escape":
    case "html":
      return token.text;
    default:
      return createElement(TAGS[token.type], null, all(token.tokens));
  }
}

function rendered(text: string): ReactNode {
  const plain = <p className="verbatim">{text}</p>;
  try {
    return text.length > LONGEST_CHARS ? plain : all(Lexer.lex(text));
  } catch {
    // It is nested deeper than the stack allows.
    return plain;
  }
}

export const Markdown = memo(({ text }: { text: string }) => <div className="markdown">{rendered(text)}</div>);
