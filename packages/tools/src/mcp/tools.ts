import { clip } from "@troupe/protocol";
import * as z from "zod";
import { refuseIfAny } from "../arguments.ts";
import { repairSchema } from "../foreign-schema.ts";
import { mendArguments } from "../mend/arguments.ts";
import { isObject, type Json, objectOr } from "../mend/schema.ts";
import { ToolError } from "../outcome.ts";
import type { ProjectTools, Surroundings } from "../surroundings.ts";
import { type Tool, tool } from "../tool.ts";
import { namerAmong } from "./names.ts";
import { type RemoteTool, Server } from "./server.ts";

/** OpenAI refuses a request with more than 128 tools. */
const MAX_OFFERED = 100;
const MAX_DESCRIPTION_CHARS = 4000;

interface Discovered {
  name: string;
  server: Server;
  tools: RemoteTool[];
  hasResources: boolean;
}

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

const isAllowed = ({ config }: Server, tool: string): boolean =>
  config.alwaysAllow.includes(tool) || config.alwaysAllow.includes("*");

/** Connects to all of the project's servers. Their tools are sorted, so that every run offers them in one order. */
export async function connectServers(surroundings: Surroundings): Promise<ProjectTools> {
  const { project, warn, signal } = surroundings;
  const discovered = await Promise.all(
    project.mcpServers.toSorted(byName).map(async (config): Promise<Discovered> => {
      const server = new Server(config, surroundings);
      return { name: config.name, server, ...(await server.discover(signal)) };
    }),
  );
  const direct = directTools(discovered);
  if (direct.length > MAX_OFFERED) {
    warn(
      `The MCP servers have ${direct.length} tools, and only ${MAX_OFFERED} are offered. Choose with disabledTools.`,
    );
  }
  return {
    tools: [...direct, accessResource(discovered.filter(({ hasResources }) => hasResources)), useTool(discovered)],
    close: async () => void (await Promise.all(discovered.map(({ server }) => server.close()))),
  };
}

function directTools(discovered: readonly Discovered[]): Tool[] {
  const all = discovered.flatMap(({ name, server, tools }) =>
    tools.toSorted(byName).map((remote) => ({ server, remote, address: { server: name, tool: remote.name } })),
  );
  const namesOf = namerAmong(all.map(({ address }) => address));
  return all.map(({ server, remote, address }, index) => {
    const { name, aliases } = namesOf(address);
    const { parameters: jsonSchema, restore } = repairSchema(remote.inputSchema);
    return tool({
      name,
      aliases,
      description: clip(remote.description || remote.name, MAX_DESCRIPTION_CHARS),
      parameters: z.looseObject({}),
      jsonSchema,
      checks: { schema: jsonSchema, open: true },
      kind: "change",
      group: "mcp",
      offered: () => index < MAX_OFFERED,
      needs: () => ({ preapproved: isAllowed(server, remote.name) }),
      run: (args, context) => server.callTool(remote.name, restore(args), context),
    });
  });
}

function named<Item extends { name: string }>(items: readonly Item[], name: string, what: string): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const names = items.map((item) => item.name).join(", ") || "none";
  throw new ToolError(`There is no ${what} named "${name}". There are: ${names}.`, "invalid");
}

const accessResource = (servers: readonly Discovered[]) =>
  tool({
    name: "access_mcp_resource",
    description: `Read a resource of an MCP server, or list its resources. Servers: ${servers.map(({ name }) => name).join(", ")}`,
    parameters: z.object({ server_name: z.string(), uri: z.string().optional().describe("Leave it out to list them") }),
    kind: "change",
    group: "mcp",
    offered: () => servers.length > 0,
    needs: ({ server_name }) => ({
      preapproved: isAllowed(named(servers, server_name, "server with resources").server, "*"),
    }),

    run({ server_name, uri }, context) {
      const { server } = named(servers, server_name, "server with resources");
      return uri ? server.readResource(uri, context) : server.listResources(context);
    },
  });

/** Older rules and conversations call servers this way. */
function useTool(servers: readonly Discovered[]): Tool {
  function serverFor({ server_name, tool_name }: { server_name: string; tool_name: string }): Server {
    const { server, tools } = named(servers, server_name, "server");
    named(tools, tool_name, `tool of ${server_name}`);
    return server;
  }
  function mendInner(args: Json) {
    const tools = servers.find(({ name }) => name === args.server_name)?.tools;
    const schema = objectOr(tools?.find(({ name }) => name === args.tool_name)?.inputSchema);
    return mendArguments(objectOr(args.arguments), schema, { open: true });
  }
  return tool({
    name: "use_mcp_tool",
    description: "Call a tool of an MCP server.",
    parameters: z.object({ server_name: z.string(), tool_name: z.string(), arguments: z.looseObject({}).default({}) }),
    kind: "change",
    group: "mcp",
    offered: () => false,
    mend: (args) => (isObject(args.arguments) ? { ...args, arguments: mendInner(args).args } : args),
    needs(args) {
      refuseIfAny(args.tool_name, mendInner(args).unknown);
      return { preapproved: isAllowed(serverFor(args), args.tool_name) };
    },
    run: (args, context) => serverFor(args).callTool(args.tool_name, args.arguments, context),
  });
}
