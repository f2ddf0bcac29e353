import { type Command, Option } from "commander";

export const publishOptions = (): Option[] => [
  new Option("--push", "with --branch: push to origin, never by force"),
  new Option("--pr", "with --branch: push, and open a pull request with gh unless there is one"),
];

/** Adds the flags of a `ShipTarget`. */
export function addBranchOptions(command: Command, help: string, { required = false } = {}): Command {
  const options = [new Option("--branch <name>", help).makeOptionMandatory(required), ...publishOptions()];
  for (const option of options) command.addOption(option.helpGroup("Branch:"));
  return command;
}
