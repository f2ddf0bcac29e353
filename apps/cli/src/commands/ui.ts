import { loadProject } from "@troupe/project";
import type { RunOptions } from "@troupe/runtime";
import { startServer } from "@troupe/server";
import { type Command, InvalidArgumentError } from "commander";
import type { Cli } from "../cli.ts";
import { type FormatFlags, printJson, redisOption } from "../options.ts";
import { nonEmpty, repeated, wholeNumber } from "../parsers.ts";
import { addRunOptions } from "../run/options.ts";
import { announce, untilSignal } from "../web.ts";

type Flags = RunOptions &
  FormatFlags & { port?: number; host?: string; allowHost?: string[]; open: boolean; redis?: string };

function portNumber(text: string): number {
  const port = wholeNumber(0)(text);
  if (port <= 65_535) return port;
  throw new InvalidArgumentError("It must be at most 65535.");
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--port <n>", "the port to listen on (default: any free one)", portNumber)
    .option("--host <address>", "the address to listen on (default: 127.0.0.1)", nonEmpty)
    .option("--allow-host <name>", "also answer to this host name, such as a proxy's (repeatable)", repeated)
    .option("--no-open", "do not open a browser")
    .addOption(redisOption("show the batches, rows and workers of this Redis"));
  // Here that flag is the server's. The page's tasks take their hosts from the `allowHosts` setting.
  addRunOptions(command, { without: ["--allow-host"] });
  // The page's tasks always wait for its person.
  command.options.find(({ long }) => long === "--on-ask")?.hideHelp();
  command.action(async ({ port, host, allowHost, open, redis, outputFormat, ...defaults }: Flags) => {
    const { env } = cli;
    // Broken settings are better told here than on the page.
    await loadProject({ ...defaults, env });
    await cli.useRedis(redis);
    const runtime = await cli.runtime();
    const server = await startServer({ runtime, env, defaults, port, host, allowedHosts: allowHost });
    const signalled = untilSignal();
    if (host !== undefined && !["127.0.0.1", "::1", "localhost"].includes(host)) {
      cli.warn(`Whoever reaches ${host} and has the token can run commands as you. The connection is not encrypted.`);
    }
    if (outputFormat === "text") await announce(server.url, cli.stdout, { open: open && process.stdout.isTTY });
    else printJson(cli.stdout, outputFormat, { url: server.url });
    cli.stderr.line("Ctrl-C stops the web app, and interrupts the tasks that it runs.");
    await signalled;
    await server.close();
  });
}
