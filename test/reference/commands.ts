import { Cli } from "../../apps/cli/src/cli.ts";
import { COMMANDS } from "../../apps/cli/src/commands/index.ts";
import { loadCommand } from "../../apps/cli/src/program.ts";
import { code, page, prose, table } from "./markdown.ts";

const rowOf = ({ flags, description }) => [code(flags), prose(description)];
const keyOf = (option) => rowOf(option).join();
const namesOf = (options) => options.map(({ long }) => code(long)).join(", ");
const visible = (command) => command.options.filter(({ hidden }) => !hidden);

/** A command's own options, after a line for the many that it shares with another. */
function optionsOf(command, others) {
  let own = visible(command);
  const shared = others.flatMap(([name, other]) => {
    const same = own.filter((option) => visible(other).map(keyOf).includes(keyOf(option)));
    if (same.length < 6) return [];
    own = own.filter((option) => !same.includes(option));
    const lacking = visible(other).filter(({ long }) => !visible(command).some((option) => option.long === long));
    const link = `[${code(name)}](#troupe-${name})`;
    if (lacking.length === 0) return `It takes all the options of ${link}.`;
    if (lacking.length < same.length) return `It takes the options of ${link}, except ${namesOf(lacking)}.`;
    return `Of the options of ${link}, it takes ${namesOf(same)}.`;
  });
  return [...table(["Option", "Meaning"], own.map(rowOf)), ...shared];
}

function sectionsOf(name, command, others, examples = []) {
  const operands = command.registeredArguments.map((operand) => {
    const shown = `${operand.name()}${operand.variadic ? "..." : ""}`;
    return [code(operand.required ? `<${shown}>` : `[${shown}]`), prose(operand.description)];
  });
  return [
    `${name.includes(" ") ? "###" : "##"} troupe ${name}`,
    prose(command.description().replace(/\.?$/, ".")),
    ...(examples.length > 0 ? [["```sh", ...examples, "```"].join("\n")] : []),
    ...table(["Argument", "Meaning"], operands),
    ...optionsOf(command, others),
    ...command.commands.flatMap((inner) => sectionsOf(`${name} ${inner.name()}`, inner, [...others, [name, command]])),
  ];
}

export async function commandsPage() {
  const cli = new Cli({});
  const run = await loadCommand("run", cli);
  const blocks = [
    "`troupe COMMAND --help` says the same. [The command line](../cli.md) explains prompts, output and exit codes.",
  ];
  for (const [name, { examples }] of Object.entries(COMMANDS)) {
    blocks.push(...sectionsOf(name, await loadCommand(name, cli), name === "run" ? [] : [["run", run]], examples));
  }
  return page("Commands", "the commands' definitions", blocks);
}
