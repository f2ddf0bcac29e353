import { type Block, type Call, callsOf, type Part, textOf } from "@troupe/protocol";
import type { Exchange } from "./exchanges.ts";
import { statusOf } from "./messages.ts";

const TOOLS = `read_file write_to_file apply_diff insert_content search_and_replace search_files list_files
  list_code_definition_names codebase_search execute_command browser_action use_mcp_tool access_mcp_resource
  ask_followup_question attempt_completion switch_mode new_task fetch_instructions update_todo_list run_slash_command
  generate_image`.split(/\s+/);

const OPENING = new RegExp(`<(${TOOLS.join("|")})>(?=\\s*<)`);
const MAX_PARAMETERS = 20;

/**
 * Older tasks wrote one call a reply as XML, and got its result as plain text. Left so, they would teach a model to go
 * on that way. In a task that also has native calls, such text is a call only if it was answered as one.
 */
export function withNativeCalls(exchanges: readonly Exchange[]): Exchange[] {
  const isLegacy = exchanges.every(({ reply }) => callsOf(reply).length === 0);
  return exchanges.map((exchange) => {
    const found = callsOf(exchange.reply).length === 0 ? findCall(textOf(exchange.reply)) : undefined;
    if (!found) return exchange;
    const parts = exchange.answer.filter((item) => item.type !== "result");
    const start = parts.findIndex((part) => textOf([part]).startsWith(`[${found.call.name}`));
    if (start < 0 && !isLegacy) return exchange;
    const reasoning = exchange.reply.filter(({ type }) => type === "reasoning");
    const text: Block[] = found.text ? [{ type: "text", text: found.text }] : [];
    const answer = start < 0 ? exchange.answer : asResult(parts, start, found.call);
    return { ...exchange, reply: [...reasoning, ...text, found.call], answer };
  });
}

function asResult(parts: readonly Part[], start: number, { id }: Call): Exchange["answer"] {
  const next = parts.findIndex(
    (part, index) => index > start && /^\s*(<environment_details>|\[TASK RESUMPTION)/.test(textOf([part])),
  );
  const end = next < 0 ? parts.length : next;
  const own = parts.slice(start, end);
  const result = { type: "result", callId: id, parts: own, status: statusOf(own) } as const;
  return [result, ...parts.slice(0, start), ...parts.slice(end)];
}

function findCall(reply: string): { text: string; call: Call } | undefined {
  const match = OPENING.exec(reply);
  if (!match) return undefined;
  const { 0: opening, 1: name = "", index } = match;
  const closing = `</${name}>`;
  const end = reply.indexOf(closing, index);
  if (end < 0) return undefined;
  const args = parametersOf(reply.slice(index + opening.length, end));
  // Later versions nested a file's parameters in <args><file>.
  const { args: nested, ...own } = args;
  const file = nested?.split("<file>").length === 2 && parametersOf(parametersOf(nested).file ?? "");
  const text = `${reply.slice(0, index)}${reply.slice(end + closing.length)}`.trim();
  return { text, call: { type: "call", id: "xml", name, args: file ? { ...own, ...file } : args } };
}

function parametersOf(xml: string): Record<string, string> {
  const entries: [string, string][] = [];
  for (let rest = xml; entries.length < MAX_PARAMETERS; ) {
    const [opening = "", name] = /^\s*<(\w+)>/.exec(rest) ?? [];
    // A value is not escaped, so it may hold its own closing tag.
    const end = name ? rest.lastIndexOf(`</${name}>`) : -1;
    if (!name || end < 0) break;
    entries.push([name, rest.slice(opening.length, end).replace(/^\n|\n$/g, "")]);
    rest = rest.slice(end + `</${name}>`.length);
  }
  return Object.fromEntries(entries);
}
