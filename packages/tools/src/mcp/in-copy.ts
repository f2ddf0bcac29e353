import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { resolve } from "node:path";
import type { McpServer } from "@troupe/project";
import { withPathsIn } from "@troupe/workspace";

type LocalServer = Extract<McpServer, { type: "stdio" }>;

const SCRIPT = /\.([cm]?[jt]s|py|rb|php|sh|jar)$/;

/**
 * A local server as it is started for a copy: its folder, arguments and variables lead there. Its program stays the
 * workspace's, because that is the one which the user trusted, and a copy may lack it.
 */
export async function serverInCopy(server: LocalServer, workspace: string, root: string): Promise<LocalServer> {
  const moved = (text: string) => withPathsIn(root, [workspace], text);
  const original = (path: string) => resolve(server.cwd, path);
  const script = server.args.findIndex((arg) => SCRIPT.test(arg) && existsSync(original(arg)));
  const cwd = moved(server.cwd);
  await mkdir(cwd, { recursive: true });
  return {
    ...server,
    cwd,
    command: server.command.includes("/") ? original(server.command) : server.command,
    args: server.args.map((arg, index) => (index === script ? original(arg) : moved(arg))),
    env: Object.fromEntries(Object.entries(server.env).map(([name, value]) => [name, moved(value)])),
  };
}

/** As for Troupe's own tools, a path into a parent's folder means the same file in the copy. Other text stays. */
export function argumentsInCopy<Value>(args: Value, root: string, originals: readonly string[]): Value {
  const isPath = (text: string) => /^(file:\/\/)?\/[^\n]*$/.test(text) && !text.includes(root);
  return JSON.parse(JSON.stringify(args), (_, value) =>
    typeof value === "string" && isPath(value) ? withPathsIn(root, originals, value) : value,
  );
}
