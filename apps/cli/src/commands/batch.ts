import { UsageError } from "@troupe/protocol";
import type { RowChoice } from "@troupe/runtime";
import type { Command } from "commander";
import { answerLines, followBatch } from "../batch/follow.ts";
import {
  addBatchOptions,
  addChoiceOptions,
  addRowOptions,
  type RetryFlags,
  retryOptionsOf,
  type SiteFlags,
  type StartFlags,
  startOptionsOf,
} from "../batch/options.ts";
import { printPredictions, type TryFlags } from "../batch/predictions.ts";
import { batchTable, keptLines, previewTable, rowTable, summaryLines } from "../batch/view.ts";
import type { Cli } from "../cli.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { type FormatFlags, formatOption, printJson, redisOption } from "../options.ts";
import { nonEmpty, wholeNumber } from "../parsers.ts";
import { count, exampleHelp } from "../view/text.ts";

type StatusFlags = SiteFlags & { offset?: number; limit?: number; search?: string; out?: string };

export function define(command: Command, cli: Cli): void {
  const { stdout, stderr } = cli;
  const batches = async () => (await cli.runtime()).batches;
  const where = () => redisOption("the Redis that has the batch");
  const subcommand = (name: string, description: string, example: string) =>
    command
      .command(name)
      .description(description)
      .addHelpText("after", exampleHelp([`troupe batch ${example}`]));

  addBatchOptions(addRowOptions(command.argument("[file]", "CSV, TSV, JSON, JSON Lines or YAML")))
    .hook("preSubcommand", (_, called) => {
      if (command.options.some((option) => command.getOptionValueSource(option.attributeName()) === "cli")) {
        throw new UsageError(`Put the options after "batch ${called.name()}".`);
      }
    })
    .hook("preAction", async (_, called) => {
      const { redis, dryRun } = called.opts();
      if (!dryRun) await cli.useRedis(redis);
    })
    .action(async (file: string | undefined, { dryRun, ...flags }: StartFlags & { dryRun?: boolean }) => {
      const options = await startOptionsOf(file, flags);
      if (!dryRun) return followBatch(cli, async () => (await batches()).start(options), flags);
      const rows = await (await batches()).preview(options, (message) => cli.warn(message));
      if (flags.outputFormat !== "text") return printJson(stdout, flags.outputFormat, rows);
      stdout.lines(previewTable(rows, stdout));
      stderr.line(`${count(rows.length, "row")}. Nothing ran.`);
    });

  subcommand("list", "List batches, newest first", "list")
    .addOption(where())
    .addOption(formatOption())
    .action(async ({ outputFormat }: FormatFlags) => {
      const all = await (await batches()).list();
      if (outputFormat !== "text") printJson(stdout, outputFormat, all);
      else if (all.length === 0) stderr.line("No batches yet.");
      else stdout.lines(batchTable(all, stdout));
    });

  subcommand("status <id>", "Show a batch and its rows", "status nightly --out results")
    .option("--offset <n>", "rows to skip", wholeNumber(0))
    .option("--limit <n>", "rows to show (default: 100)", wholeNumber(0))
    .option("--search <words>", "only the rows with these words in their id, prompt, result or problem")
    .option("--out <dir>", "also write the results and reports, as they stand", nonEmpty)
    .addOption(where())
    .addOption(formatOption())
    .action(async (id: string, { outputFormat, redis, out, ...page }: StatusFlags) => {
      const status = await (await batches()).status(id, page);
      if (out) await (await batches()).report(id, out);
      if (outputFormat !== "text") return printJson(stdout, outputFormat, status);
      const more = status.next === undefined ? [] : [`… and more: --offset ${status.next}`];
      stdout.lines([
        ...rowTable(status.rows, stdout),
        ...more,
        "",
        ...summaryLines(status, stdout.paint),
        ...(await answerLines(cli, status, redis)),
      ]);
      if (status.status === "running" && (await (await batches()).fleet())?.workers.length === 0) {
        cli.warn('No worker is alive. Start one with "troupe worker".');
      }
    });

  subcommand("predictions <id>", "Print the rows' patches as SWE-bench predictions", "predictions lite > lite.jsonl")
    .option("--model <id>", "of several models, the rows of this one", nonEmpty)
    .option("--try <n>", "of several repeats, this one", wholeNumber(1))
    .addOption(where())
    .action((id: string, flags: TryFlags) => printPredictions(cli, id, flags));

  addChoiceOptions(
    subcommand("cancel <id>", "Stop a batch or some rows, so that they can be retried", "cancel nightly"),
  )
    .addOption(where())
    .action(async (id: string, { only, except }: RowChoice) => {
      await (await batches()).cancel(id, { only, except });
      stdout.line(`Asked ${only || except ? "those rows of " : ""}${id} to stop.`);
    });

  subcommand("remove <id>", "Remove a batch and its rows' tasks", "remove nightly")
    .option("--force", "remove it even if some work was never merged")
    .addOption(where())
    .action(async (id: string, { force }: { force?: boolean }) => {
      const removal = await (await batches()).remove(id, { force });
      if (removal.removed) return stdout.line(`Removed ${id}.`);
      stderr.lines(keptLines(id, removal));
      cli.exitCode = EXIT_CODES.failed;
    });

  const retry = subcommand(
    "retry <id>",
    "Run the rows that have not succeeded; options go over the earlier ones",
    "retry nightly --attempts 2",
  );
  addBatchOptions(addChoiceOptions(retry)).action((id: string, flags: RetryFlags & RowChoice) =>
    followBatch(cli, async () => (await batches()).retry(id, retryOptionsOf(flags)), flags),
  );

  const apply = subcommand(
    "apply <id>",
    "Merge successful rows; one that conflicts goes back to its task",
    "apply nightly --except 7,12",
  );
  addBatchOptions(addChoiceOptions(apply), { applies: true }).action((id: string, flags: RetryFlags & RowChoice) =>
    followBatch(cli, async () => (await batches()).apply(id, retryOptionsOf(flags)), flags),
  );

  addChoiceOptions(subcommand("undo <id>", "Take applied rows out again, and keep your edits", "undo nightly --only 7"))
    .addOption(where())
    .addOption(formatOption())
    .action((id: string, { only, except, ...flags }: SiteFlags & RowChoice) =>
      followBatch(cli, async () => (await batches()).undo(id, { only, except }), flags),
    );
}
