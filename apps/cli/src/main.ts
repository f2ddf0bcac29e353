import { messageOf, UsageError } from "@troupe/protocol";
import { CommanderError } from "commander";
import { Cli } from "./cli.ts";
import { isCommand } from "./commands/index.ts";
import { EXIT_CODES } from "./exit-codes.ts";
import { dispatch } from "./program.ts";
import { plain } from "./view/text.ts";

function exitCodeFor(error: unknown, cli: Cli): number {
  // Commander has already printed its help, its version or its complaint.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_CODES.usage;
  const unexpected = !(error instanceof UsageError);
  const stack = unexpected && cli.env.TROUPE_DEBUG && error instanceof Error ? error.stack : undefined;
  cli.stderr.line(plain(stack ?? messageOf(error)));
  return unexpected ? EXIT_CODES.failed : EXIT_CODES.usage;
}

const argv = process.argv.slice(2);
const [first = ""] = argv;
// This replaces the command line that `ps` shows, where a model's `pkill -f` would find the words of its own prompt.
process.title = isCommand(first) ? `troupe ${first}` : "troupe";

const cli = new Cli(process.env);
const fail = (error: unknown) => {
  cli.exitCode = exitCodeFor(error, cli);
};
await dispatch(argv, cli).catch(fail);
await cli.close().catch(fail);
await cli.stderr.flush();
// An idle connection or an open stdin must not keep a finished command alive.
process.exit(cli.exitCode);
