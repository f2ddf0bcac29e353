import { loadEnv, loadProject, locations } from "@troupe/project";
import { messageOf, UsageError } from "@troupe/protocol";
import { connectServers, removeLogin, signIn, usesOAuth } from "@troupe/tools/mcp";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { formatOption, type ProjectFlags, printJson, trustOption, workspaceOption } from "../options.ts";
import { interruptibly } from "../run/signals.ts";
import { exampleHelp, oneLine, plain, withHeader } from "../view/text.ts";
import { announce } from "../web.ts";

const SIGN_IN_MINUTES = 10;

export function define(command: Command, cli: Cli): void {
  command.helpCommand(false);
  const subcommand = (usage: string, summary: string, isDefault = false) =>
    command
      .command(usage, { isDefault })
      .description(summary)
      .addHelpText("after", exampleHelp([`troupe mcp ${usage.replace("<server>", "linear")}`]))
      .addOption(workspaceOption())
      .addOption(trustOption());
  subcommand("list", "Start each server, and show its tools and prompts", true)
    .addOption(formatOption())
    .action((flags: ProjectFlags) => list(cli, flags));
  subcommand("login <server>", "Sign in to a remote server in the browser")
    .option("--no-open", "only print the address of the sign-in page")
    .action((name: string, flags: ProjectFlags & { open: boolean }) => login(cli, name, flags));
  subcommand("logout <server>", "Delete the tokens for a server").action(async (name: string, flags: ProjectFlags) => {
    const { server, env } = await remoteServer(cli, name, flags);
    cli.stdout.line((await removeLogin(env, server.url)) ? `Signed out of ${name}.` : `Not signed in to ${name}.`);
  });
}

async function load(cli: Cli, { workspace, trust }: ProjectFlags) {
  const env = await loadEnv(cli.env);
  const project = await loadProject({ workspace, trust, env });
  for (const warning of project.warnings) cli.warn(warning);
  return { env, project };
}

async function list(cli: Cli, flags: ProjectFlags): Promise<void> {
  const { stdout } = cli;
  const { env, project } = await load(cli, flags);
  const servers = await connectServers({ project, env, home: locations(env).home, warn: (text) => cli.warn(text) });
  const { statuses } = servers;
  await servers.close();
  if (statuses.some(({ problem }) => problem)) cli.exitCode = 1;
  if (flags.outputFormat !== "text") return printJson(stdout, flags.outputFormat, statuses);
  if (statuses.length === 0)
    return stdout.line("No MCP server is in use here. List them in .mcp.json, under mcpServers.");
  const rows = statuses.map(({ name, problem, tools, prompts }) =>
    [name, problem ? "left out" : "running", `${tools.length}`, `${prompts.length}`].map(oneLine),
  );
  const commands = statuses
    .flatMap(({ prompts }) => prompts)
    .map(({ name, argumentHint = "", description = "" }) => [`/${name} ${argumentHint}`, description].map(oneLine));
  stdout.lines(withHeader(["SERVER", "STATUS", "TOOLS", "PROMPTS"], rows, stdout));
  if (commands.length > 0) stdout.lines(["", ...withHeader(["PROMPT", "PURPOSE"], commands, stdout)]);
}

async function remoteServer(cli: Cli, name: string, flags: ProjectFlags) {
  const { env, project } = await load(cli, flags);
  const server = project.mcpServers.find((one) => one.name === name);
  if (!server) {
    const names = project.mcpServers.map((one) => one.name).join(", ") || "none";
    throw new UsageError(`There is no MCP server named ${name}. There are: ${names}.`);
  }
  if (server.type === "stdio") throw new UsageError(`${name} is a local server, which has no sign-in.`);
  return { server, env };
}

async function login(cli: Cli, name: string, flags: ProjectFlags & { open: boolean }): Promise<void> {
  const { server, env } = await remoteServer(cli, name, flags);
  if (!usesOAuth(server)) throw new UsageError(`${name} has an Authorization header. Remove it to sign in instead.`);
  function show(url: string): void {
    cli.stderr.line(`Sign in to ${name} on this page. Troupe waits for ${SIGN_IN_MINUTES} minutes.`);
    void announce(url, cli.stderr, { open: flags.open && process.stderr.isTTY });
  }
  await interruptibly(async (interruption) => {
    const limit = AbortSignal.timeout(SIGN_IN_MINUTES * 60_000);
    try {
      const signedIn = await signIn(server, { env, show, signal: AbortSignal.any([interruption.signal, limit]) });
      cli.stdout.line(signedIn ? `Signed in to ${name}.` : `${name} asks for no sign-in.`);
    } catch (error) {
      if (interruption.exitCode) cli.exitCode = interruption.exitCode;
      else throw new Error(plain(`Not signed in to ${name}: ${limit.aborted ? "no answer came" : messageOf(error)}`));
    }
  });
}
