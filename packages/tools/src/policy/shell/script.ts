import type { Node } from "web-tree-sitter";
import { parserFor } from "../../tree-sitter.ts";
import { isFaithful } from "./faithful.ts";
import { extractHeredocs, type Heredoc, isConfirmed } from "./heredocs.ts";
import { type Word, wordOf } from "./words.ts";

const parser = await parserFor("bash");

const MAX_DEPTH = 200;
const PARSE_LIMIT_MS = 5000;

/** A simple command. */
export interface Command {
  /** Its name and arguments. */
  words: Word[];
  /** The `NAME=value` in front of it, or that it exports, as they are written. */
  assignments: string[];
  /** The text of a quoted here-document that is all its input. */
  input?: string;
  /** "chained" if it runs only once all commands before it have succeeded in its own shell; "repeated" in a loop. */
  flow: "chained" | "repeated" | "other";
}

/** What a shell command would do, as far as its text shows. */
export interface Script {
  /** Each simple command, at any depth. */
  commands: Command[];
  /** The targets of redirections. */
  reads: Word[];
  writes: Word[];
  /** It sets the shell's variables, evaluates them or defines functions, which can change what its commands do. */
  altersShell: boolean;
  /** If false, there may be more to it than the lists above. */
  understood: boolean;
}

const ENDS_CHAIN = /[;|\n()`!\\]|(?<![&>])&(?!&)/;
const LOOPS = new Set(["for_statement", "c_style_for_statement", "while_statement", "function_definition"]);
const ALTERING = new Set(["function_definition", "test_command", "c_style_for_statement"]);
/** Other forms can assign, or run code that a variable holds. */
const HARMLESS: Record<string, RegExp> = {
  expansion: /^\$\{#?\w+((:?[-+]|##?|%%?)[^$]*)?\}$/,
  arithmetic_expansion: /^\$\(\([\d\s()*/%+-]*\)\)$/,
  // Variables that steer programs, such as PATH, have capitals or end in _proxy.
  for_statement: /^for\s+[a-z][a-z\d]*\s/,
  compound_statement: /^\{/,
};

export function parseScript(text: string): Script {
  // The grammar drops a lone dash in front of some redirections. Bash reads an escaped one the same.
  const escaped = text.replace(/(?<=[ \t])-(?=[ \t]+(<<|\d+[<>]))/g, "\\-");
  const { source, heredocs } = extractHeredocs(escaped);
  const script = parse(source, heredocs);
  return script.understood || heredocs.length === 0 ? script : parse(escaped, []);
}

function parse(source: string, heredocs: readonly Heredoc[]): Script {
  const script: Script = { commands: [], reads: [], writes: [], altersShell: false, understood: true };
  const deadline = performance.now() + PARSE_LIMIT_MS;
  parser.reset();
  const tree = parser.parse(source, null, { progressCallback: () => performance.now() > deadline });
  if (!tree) return { ...script, understood: false };
  try {
    if (tree.rootNode.hasError) script.understood = false;
    const chainEnd = `${source}\n`.search(ENDS_CHAIN);
    visit(tree.rootNode, { source, script, heredocs, chainEnd, loops: 0 }, 0);
    script.understood &&= heredocs.every((heredoc) => isConfirmed(heredoc, tree.rootNode));
    return script;
  } finally {
    tree.delete();
  }
}

interface Walk {
  source: string;
  script: Script;
  heredocs: readonly Heredoc[];
  /** Up to here, nothing but `&&` joins commands. */
  chainEnd: number;
  /** How many loops and functions enclose the node. */
  loops: number;
  /** The command that a redirection found now would belong to. */
  latest?: Word[];
}

function visit(node: Node, walk: Walk, depth: number): void {
  const { script, source } = walk;
  if (depth > MAX_DEPTH || !isFaithful(node, source)) script.understood = false;
  if (depth > MAX_DEPTH) return;
  if (ALTERING.has(node.type) || HARMLESS[node.type]?.test(node.text) === false) script.altersShell = true;

  // The grammar files the words after a redirection under it, though they are the command's own.
  const strays = node.type === "file_redirect" ? noteRedirect(node, script) : heredocArguments(node);
  if (walk.latest) walk.latest.push(...strays);
  else if (strays.length > 0) script.understood = false;
  if (node.type === "redirected_statement" || node.type === "variable_assignment") walk.latest = undefined;

  const command = commandOf(node, walk);
  if (command) script.commands.push(command);
  if (node.children.filter(isAssignment).length > (command?.assignments.length ?? 0)) script.altersShell = true;
  if (LOOPS.has(node.type)) walk.loops++;
  for (const child of node.children) {
    if (command) walk.latest = undefined;
    visit(child, walk, depth + 1);
  }
  if (LOOPS.has(node.type)) walk.loops--;
  if (command) walk.latest = command.words;
}

function commandOf(node: Node, { source, heredocs, chainEnd, loops }: Walk): Command | undefined {
  const words = wordsOf(node);
  if (!words) return undefined;
  const heredoc = heredocs.find(({ index }) => index >= node.endIndex);
  const hasNoOtherInput =
    heredoc &&
    /^([ \t]|\d>&\d)*$/.test(source.slice(node.endIndex, heredoc.index)) &&
    !source.slice(heredoc.index + 1, heredoc.lineEnd).includes("<");
  return {
    words,
    assignments: assignmentsOf(node).map(({ text }) => text),
    input: hasNoOtherInput ? heredoc.body : undefined,
    flow: loops > 0 ? "repeated" : node.startIndex < chainEnd ? "chained" : "other",
  };
}

const isAssignment = ({ type }: Node): boolean => type === "variable_assignment";

const assignmentsOf = (node: Node): Node[] =>
  node.type === "command" || node.firstChild?.type === "export" ? node.children.filter(isAssignment) : [];

const heredocArguments = (node: Node): Word[] =>
  node.type === "heredoc_redirect" ? node.childrenForFieldName("argument").map(wordOf) : [];

function wordsOf(node: Node): Word[] | undefined {
  if (node.type === "declaration_command" || node.type === "unset_command") return node.children.map(wordOf);
  if (node.type !== "command") return undefined;
  return [...node.childrenForFieldName("name"), ...node.childrenForFieldName("argument")].map(wordOf);
}

/** Returns the words that follow the target. */
function noteRedirect(node: Node, script: Script): Word[] {
  const operator = node.children.find(({ isNamed }) => !isNamed)?.type ?? "";
  const words = node.childrenForFieldName("destination").map(wordOf);
  const target = operator.endsWith("-") ? undefined : words.shift();
  const isDescriptor = operator.endsWith("&") && target?.literal && /^(\d+|-)$/.test(target.text);
  if (target && !isDescriptor) (operator.includes(">") ? script.writes : script.reads).push(target);
  return words;
}
