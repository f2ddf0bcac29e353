import { UsageError } from "@troupe/protocol";
import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import type { Cli } from "./cli.ts";
import { COMMANDS, type CommandName, isCommand } from "./commands/index.ts";
import { exampleHelp, oneLine } from "./view/text.ts";

const EXAMPLES = ["troupe", "troupe demo", 'troupe "fix the failing test" --yes', "troupe run --help"];

const asSentence = (complaint: string) =>
  oneLine(complaint).replace(/^error: (.)/, (_, first: string) => first.toUpperCase());

function newProgram(cli: Cli): Command {
  return new Command("troupe")
    .description(`${manifest.description}.`)
    .usage(
      "<command> [options]\n       troupe [prompt] [--resume [id]] [--continue] [options of run]    (the terminal UI)",
    )
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({
      writeOut: (text) => cli.stdout.write(text),
      writeErr: (text) => cli.stderr.write(text),
      outputError: (complaint) => cli.stderr.line(asSentence(complaint)),
    });
}

export async function loadCommand(name: CommandName, cli: Cli): Promise<Command> {
  const { summary, examples, load } = COMMANDS[name];
  const command = newProgram(cli).command(name).description(`${summary}.`).addHelpText("after", exampleHelp(examples));
  (await load()).define(command, cli, {
    summaries: Object.entries(COMMANDS).map(([other, entry]) => [other, entry.summary]),
    load: async (other) => (isCommand(other) ? loadCommand(other, cli) : undefined),
  });
  return command;
}

function overview(cli: Cli): Command {
  const program = newProgram(cli)
    .version(manifest.version, "-v, --version")
    .addHelpText("after", exampleHelp(EXAMPLES));
  for (const [name, { summary }] of Object.entries(COMMANDS)) program.command(name).description(summary);
  return program;
}

async function loadBarePrompt(cli: Cli): Promise<Command> {
  const { defineBarePrompt } = await import("./bare-prompt.ts");
  return defineBarePrompt(await loadCommand("run", cli), cli);
}

async function help(topic: string | undefined, cli: Cli): Promise<void> {
  if (topic === undefined || topic.startsWith("-")) return overview(cli).outputHelp();
  if (!isCommand(topic)) throw new UsageError(`There is no command "${topic}". "troupe --help" lists them.`);
  (await loadCommand(topic, cli)).outputHelp();
}

export async function dispatch(argv: readonly string[], cli: Cli): Promise<void> {
  const [first = cli.attended ? "" : "help", ...rest] = argv;
  if (["help", "-h", "--help"].includes(first)) return help(rest[0], cli);
  if (["-v", "-V", "--version"].includes(first)) return cli.stdout.line(manifest.version);
  if (isCommand(first)) await (await loadCommand(first, cli)).parseAsync(rest, { from: "user" });
  else await (await loadBarePrompt(cli)).parseAsync(argv, { from: "user" });
}
