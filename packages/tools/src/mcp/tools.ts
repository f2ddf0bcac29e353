import { clip } from "@troupe/protocol";
import * as z from "zod";
import { refuseIfAny } from "../arguments.ts";
import { repairSchema } from "../foreign-schema.ts";
import { mendArguments } from "../mend/arguments.ts";
import { isObject, type Json, objectOr } from "../mend/schema.ts";
import { ToolError } from "../outcome.ts";
import { type Tool, tool } from "../tool.ts";
import { namerAmong, plainName } from "./names.ts";
import type { RemoteTool, Server } from "./server.ts";

export const MAX_DESCRIPTION_CHARS = 4000;

/** A server's tool, with the names that it has here. */
export interface Listed {
  server: Server;
  remote: RemoteTool;
  name: string;
  aliases: string[];
}

const isAllowed = ({ config }: Server, tool: string): boolean =>
  config.alwaysAllow.includes(tool) || config.alwaysAllow.includes("*");

export function listTools(servers: readonly Server[]): Listed[] {
  const all = servers.flatMap((server) =>
    server.offer.tools.map((remote) => ({ server, remote, address: { server: server.name, tool: remote.name } })),
  );
  const namesOf = namerAmong(all.map(({ address }) => address));
  return all.map(({ server, remote, address }) => ({ server, remote, ...namesOf(address) }));
}

export function directTool({ server, remote, name, aliases }: Listed, isOffered: boolean): Tool {
  const { parameters: jsonSchema, restore } = repairSchema(remote.inputSchema);
  return tool({
    name,
    plainName: plainName({ server: server.name, tool: remote.name }),
    aliases,
    description: clip(remote.description || remote.name, MAX_DESCRIPTION_CHARS),
    parameters: z.looseObject({}),
    jsonSchema,
    checks: { schema: jsonSchema, open: true },
    kind: "change",
    group: "mcp",
    offered: () => isOffered,
    needs: () => ({ preapproved: isAllowed(server, remote.name) }),
    run: (args, context) => server.callTool(remote, restore(args), context),
  });
}

function named<Item extends { name: string }>(items: readonly Item[], name: string, what: string): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const names = items.map((item) => item.name).join(", ") || "none";
  throw new ToolError(`There is no ${what} named "${name}". There are: ${names}.`, "invalid");
}

export const accessResource = (servers: readonly Server[]) =>
  tool({
    name: "access_mcp_resource",
    description: `Read a resource of an MCP server, or list its resources. Servers: ${servers.map(({ name }) => name).join(", ")}`,
    parameters: z.object({ server_name: z.string(), uri: z.string().optional().describe("Leave it out to list them") }),
    kind: "change",
    group: "mcp",
    offered: () => servers.length > 0,
    needs: ({ server_name }) => ({
      preapproved: isAllowed(named(servers, server_name, "server with resources"), "*"),
    }),

    run({ server_name, uri }, context) {
      const server = named(servers, server_name, "server with resources");
      return uri ? server.readResource(uri, context) : server.listResources(context);
    },
  });

/** Calls a tool that is loaded on demand. Older rules and conversations call every tool this way. */
export function useTool(servers: readonly Server[], listed: readonly Listed[], isOffered: boolean): Tool {
  const toolsOf = (name: unknown) => listed.filter(({ server }) => server.name === name).map(({ remote }) => remote);
  function find({ server_name, tool_name }: { server_name: string; tool_name: string }) {
    const server = named(servers, server_name, "server");
    return { server, remote: named(toolsOf(server_name), tool_name, `tool of ${server_name}`) };
  }
  function mendInner(args: Json) {
    const schema = objectOr(toolsOf(args.server_name).find(({ name }) => name === args.tool_name)?.inputSchema);
    return mendArguments(objectOr(args.arguments), schema, { open: true });
  }
  return tool({
    name: "use_mcp_tool",
    description: "Call a tool of an MCP server, once find_mcp_tools has shown you its parameters.",
    parameters: z.object({ server_name: z.string(), tool_name: z.string(), arguments: z.looseObject({}).default({}) }),
    kind: "change",
    group: "mcp",
    offered: () => isOffered,
    mend: (args) => (isObject(args.arguments) ? { ...args, arguments: mendInner(args).args } : args),
    needs(args) {
      refuseIfAny(args.tool_name, mendInner(args).unknown);
      return { preapproved: isAllowed(find(args).server, args.tool_name) };
    },
    run(args, context) {
      const { server, remote } = find(args);
      return server.callTool(remote, args.arguments, context);
    },
  });
}
