import * as z from "zod";

const name = z.string().min(1);
const pairs = z.record(z.string(), z.string()).default({});

/** An MCP server that the caller brings, such as an editor's. It is never stored. */
export const GivenMcpServer = z.discriminatedUnion("type", [
  z.strictObject({
    name,
    type: z.literal("stdio"),
    command: z.string().min(1),
    args: z.array(z.string()).default([]),
    env: pairs,
  }),
  z.strictObject({
    name,
    type: z.enum(["streamable-http", "sse"]),
    url: z.url({ protocol: /^https?$/ }),
    headers: pairs,
  }),
]);
export type GivenMcpServer = z.input<typeof GivenMcpServer>;
