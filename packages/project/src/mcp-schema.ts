import * as z from "zod";

/** YAML turns an unquoted port or flag into a number or a boolean. */
const text = z.union([z.string(), z.number(), z.boolean()]);

export const McpEntry = z
  .object({
    type: z.enum(["stdio", "sse", "streamable-http", "streamableHttp", "streamable_http", "http"]),
    command: z.string().min(1).describe("The program to start"),
    args: z.array(text),
    env: z.record(z.string(), text),
    cwd: z.string().describe("Relative to the workspace"),
    url: z.string().min(1).describe("The address of a remote server"),
    headers: z.record(z.string(), text),
    oauth: z
      .object({
        clientId: z.string().min(1).describe("For a server that does not register clients by itself"),
        clientSecret: z.string().min(1),
        callbackPort: z.int().min(1).max(65_535).describe("The port of http://localhost:PORT/callback"),
        scopes: z.string().describe("Separated by spaces"),
      })
      .partial(),
    disabled: z.boolean(),
    timeout: z.number().min(1).max(3600).describe("Seconds for one call; 60 by default"),
    alwaysAllow: z.array(z.string()).describe("Tools that need no approval; * is all of them"),
    disabledTools: z.array(z.string()),
  })
  .partial()
  .refine(({ command, url }) => Boolean(command) !== Boolean(url), "expected either command or url")
  .refine(({ type, command }) => !type || (type === "stdio") === Boolean(command), {
    path: ["type"],
    error: "stdio goes with command, and the others with url",
  });
export type McpEntry = z.infer<typeof McpEntry>;
