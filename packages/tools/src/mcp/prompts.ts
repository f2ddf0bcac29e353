import type { McpPrompt } from "@troupe/project";
import type { Outcome } from "@troupe/protocol";
import type { RemotePrompt, Server } from "./server.ts";

/** As Claude Code spells it. */
const commandName = (server: Server, prompt: RemotePrompt): string =>
  `mcp__${server.name}__${prompt.name}`.replace(/[^\w.-]/g, "_");

const hintOf = (prompt: RemotePrompt): string =>
  (prompt.arguments ?? []).map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(" ");

export const commandsOf = (server: Server): McpPrompt[] =>
  server.offer.prompts.map((prompt) => ({
    name: commandName(server, prompt),
    description: prompt.description ?? undefined,
    argumentHint: hintOf(prompt) || undefined,
  }));

/** The text of the prompt that `/name words` means. */
export async function expandPrompt(
  servers: readonly Server[],
  name: string,
  words: string,
  signal: AbortSignal,
): Promise<Outcome> {
  for (const server of servers) {
    const prompt = server.offer.prompts.find((one) => commandName(server, one) === name);
    if (!prompt) continue;
    const declared = prompt.arguments ?? [];
    const values = split(words, declared.length);
    const missing = declared.find(({ required }, index) => required && values[index] === undefined);
    if (missing) throw new Error(`It needs ${missing.name}. Write: /${name} ${hintOf(prompt)}`);
    const args = Object.fromEntries(values.map((value, index) => [declared[index]?.name, value]));
    return server.getPrompt(prompt.name, args, signal);
  }
  const known = servers.flatMap(commandsOf).map((command) => `/${command.name}`);
  throw new Error(`No MCP server has that prompt. There are: ${known.join(", ") || "none"}.`);
}

/** Up to `count` values. Quotes keep words together, and the last value takes all that is left. */
function split(text: string, count: number): string[] {
  const words = [...text.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)];
  return words.slice(0, count).map((word, index) => {
    const takesRest = index === count - 1 && words.length > count;
    return takesRest ? text.slice(word.index).trim() : (word[1] ?? word[2] ?? word[0]);
  });
}
