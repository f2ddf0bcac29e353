import type { Check } from "./row.ts";
import { columnOf } from "./table/table.ts";

/** What starts with a dot is a Go template's, as in `docker inspect -f '{{.Id}}'`. */
const PLACEHOLDER = /\{\{(?!\s*\.)([^{}\n]+)\}\}/g;

export const columnsIn = (template: string): string[] => [
  ...new Set([...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => columnOf(name))),
];

/** In one pass, so a cell that looks like a placeholder stays as it is. */
export const fill = (template: string, cellOf: (column: string) => string): string =>
  template.replace(PLACEHOLDER, (_, name: string) => cellOf(columnOf(name)));

/** A check as a shell runs it. Cells travel in variables, so the shell never parses them. */
export function scriptOf({ command, cells }: Check): { command: string; variables: Record<string, string> } {
  const nameOf = (column: string) => `TROUPE_CELL_${cells.findIndex(([name]) => name === column) + 1}`;
  const script = command.replace(PLACEHOLDER, (_, name: string, at: number) => {
    const variable = `\${${nameOf(columnOf(name))}}`;
    const quote = openQuote(command.slice(0, at).replace(PLACEHOLDER, ""));
    return quote === '"' ? variable : `${quote}"${variable}"${quote}`;
  });
  return { command: script, variables: Object.fromEntries(cells.map(([column, text]) => [nameOf(column), text])) };
}

/** A check for a person or a model to read. */
export function commandOf({ command, cells }: Check): string {
  const texts = new Map(cells);
  return command.replace(PLACEHOLDER, (_, name: string, at: number) => {
    const text = texts.get(columnOf(name)) ?? "";
    const quote = openQuote(command.slice(0, at).replace(PLACEHOLDER, ""));
    return /^[\w@%+=:,./-]+$/.test(text) ? text : `${quote}'${text.replaceAll("'", "'\\''")}'${quote}`;
  });
}

/** The quote that is open at the end of some shell code, if any. */
function openQuote(code: string): string {
  const open: string[] = [];
  for (let at = 0; at < code.length; at++) {
    const [character, inside] = [code.charAt(at), open.at(-1)];
    if (character === inside) open.pop();
    else if (inside === "'") continue;
    else if (character === "\\") at++;
    else if (character === "(" && (inside !== '"' || code[at - 1] === "$")) open.push(")");
    else if (character === '"' || character === "`" || (character === "'" && inside !== '"')) open.push(character);
  }
  return open.at(-1)?.replace(/[)`]/, "") ?? "";
}
