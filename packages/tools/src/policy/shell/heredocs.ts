import type { Node } from "web-tree-sitter";

// The grammar misreads much of what surrounds a here-document, such as `<<'END' 2>&1 | tail`. A quoted one is only
// data, so it is taken out before parsing, and the tree then has to confirm that bash would have seen one there.

const OPERATOR = /(?<![<\d}\\])<<(-?)[ \t]*(?:'([^'\n]+)'|"([\w.-]+)"|\\([\w.-]+))(?=[ \t\n;&|<>])/g;
const STAND_IN = "</dev/null";
/** Nodes whose text bash reads as a list of commands, in one pass. */
const LISTS = new Set([
  ...["program", "list", "pipeline", "redirected_statement", "negated_command", "command", "subshell"],
  ...[
    "compound_statement",
    "for_statement",
    "while_statement",
    "do_group",
    "if_statement",
    "elif_clause",
    "else_clause",
  ],
]);

export interface Heredoc {
  body: string;
  /** Where its stand-in starts, and where that line ends, in the text without here-documents. */
  index: number;
  lineEnd: number;
}

/** Puts an empty input in the place of each quoted here-document that is the only one on its line. */
export function extractHeredocs(original: string): { source: string; heredocs: Heredoc[] } {
  const heredocs: Heredoc[] = [];
  const lines = original.split("\n");
  let source = "";
  for (let row = 0; row < lines.length; row++) {
    const line = `${lines[row]}${row < lines.length - 1 ? "\n" : ""}`;
    const [match] = line.split("<<").length === 2 && !line.endsWith("\\\n") ? line.matchAll(OPERATOR) : [];
    const body = match && bodyOf(match, lines.slice(row + 1));
    if (!match || !body) {
      source += line;
      continue;
    }
    const index = source.length + match.index;
    source += line.slice(0, match.index) + STAND_IN + line.slice(match.index + match[0].length);
    heredocs.push({ body: body.join("\n"), index, lineEnd: source.length - 1 });
    row += body.length + 1;
  }
  return { source, heredocs };
}

function bodyOf([, stripsTabs, ...spellings]: RegExpMatchArray, following: string[]): string[] | undefined {
  const delimiter = spellings.join("");
  const lines = stripsTabs ? following.map((line) => line.replace(/^\t+/, "")) : following;
  // Inside `$( )`, bash also ends the body at a line such as `END)`.
  const end = lines.findIndex((line) => line === delimiter || (line.startsWith(delimiter) && line.includes(")")));
  return lines[end] === delimiter ? lines.slice(0, end) : undefined;
}

/** Whether the stand-in is a redirection, and bash would have started to read the body after that very line. */
export function isConfirmed({ index, lineEnd }: Heredoc, root: Node): boolean {
  const redirect = root.descendantForIndex(index, index + 1)?.parent;
  if (redirect?.type !== "file_redirect" || redirect.startIndex !== index) return false;
  const ancestors: Node[] = [];
  for (let node = redirect.parent; node; node = node.parent) ancestors.push(node);
  const aroundBreak = root.descendantForIndex(lineEnd, lineEnd + 1) ?? root;
  const depth = ancestors.findIndex(({ id }) => id === aroundBreak.id);
  return (
    (LISTS.has(aroundBreak.type) || aroundBreak.type === "command_substitution") &&
    depth >= 0 &&
    ancestors.slice(0, depth).every(({ type }) => LISTS.has(type)) &&
    !ancestors.some(({ type, firstChild }) => /heredoc|expansion/.test(type) || firstChild?.type === "`")
  );
}
