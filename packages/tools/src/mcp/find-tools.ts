import { clip } from "@troupe/protocol";
import * as z from "zod";
import { ok } from "../outcome.ts";
import { tellingWords } from "../search-index/words.ts";
import { type Tool, tool } from "../tool.ts";
import { type Listed, MAX_DESCRIPTION_CHARS } from "./tools.ts";

/** All servers share this much of each request for the names of their tools. */
const NAMES_CHARS = 4000;
const MAX_DESCRIBED = 5;
const MAX_NAMED = 40;

/** Each server with the names of its tools, as far as they fit. */
export function overviewOf(listed: readonly Listed[]): string {
  const servers = [...new Set(listed.map(({ server }) => server))];
  const lines = servers.map((server) => {
    const names = listed.filter((one) => one.server === server).map(({ remote }) => remote.name);
    return `- ${server.name} (${names.length}): ${clip(names.join(", "), Math.floor(NAMES_CHARS / servers.length))}`;
  });
  return lines.join("\n");
}

/** A tool's definition arrives as a result, so loading one leaves the earlier part of each request as it was. */
export const findTools = (listed: readonly Listed[], overview: string): Tool =>
  tool({
    name: "find_mcp_tools",
    description: `Get the description and parameters of MCP tools, to call them with use_mcp_tool. Servers and tools:\n${overview}`,
    parameters: z.object({ query: z.string().min(1).describe("Names of tools, or words for what you need") }),
    kind: "read",
    group: "mcp",
    usesFolder: false,
    needs: () => ({ preapproved: true }),

    run({ query }) {
      const found = ranked(listed, query);
      if (found.length === 0) return ok(`No tool matches. There are:\n${overviewOf(listed)}`);
      const others = found.slice(MAX_DESCRIBED, MAX_DESCRIBED + MAX_NAMED);
      const more = others.length > 0 ? [`These match less well:\n${overviewOf(others)}`] : [];
      return ok([...found.slice(0, MAX_DESCRIBED).map(definitionOf), ...more].join("\n\n"));
    },
  });

const definitionOf = ({ server, remote }: Listed): string =>
  JSON.stringify({
    server_name: server.name,
    tool_name: remote.name,
    description: clip(remote.description ?? "", MAX_DESCRIPTION_CHARS),
    arguments: remote.inputSchema ?? {},
  });

/** A query of names gets just those. Otherwise a rare word counts for more, and so does one in a tool's name. */
function ranked(listed: readonly Listed[], query: string): Listed[] {
  const asked = query.trim().split(/[\s,]+/);
  const isNamed = ({ name, remote }: Listed, word: string) => word === name || word === remote.name;
  const exact = listed.filter((one) => asked.some((word) => isNamed(one, word)));
  if (asked.every((word) => exact.some((one) => isNamed(one, word)))) return exact;

  const entries = listed.map((one) => ({
    one,
    score: exact.includes(one) ? Number.MAX_SAFE_INTEGER : 0,
    name: `${one.server.name} ${one.remote.name}`.toLowerCase(),
    description: one.remote.description?.toLowerCase() ?? "",
  }));
  for (const word of tellingWords(query).map((whole) => whole.replace(/(?<=...)s$/, ""))) {
    const having = entries.filter(({ name, description }) => name.includes(word) || description.includes(word));
    for (const entry of having) entry.score += (entry.name.includes(word) ? 3 : 1) / having.length;
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ one }) => one);
}
