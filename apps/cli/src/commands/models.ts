import { type Env, loadEnv, loadProject, locations, resolveModel } from "@troupe/project";
import { UsageError } from "@troupe/protocol";
import { defaultProvider, type Listing } from "@troupe/providers";
import type { RunOptions } from "@troupe/runtime";
import { compact } from "@troupe/view";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { formatOption, type ProjectFlags, printJson, trustOption, workspaceOption } from "../options.ts";
import { providersFor } from "../providers.ts";
import { providerFlags } from "../run/options.ts";
import { count, oneLine, withHeader } from "../view/text.ts";

type Flags = ProjectFlags & RunOptions & { refresh?: boolean };

const UNKNOWN = "-";

const rate = (usd: number | undefined): string => (usd === undefined ? UNKNOWN : `$${Number(usd.toPrecision(4))}`);

const rowOf = ({ id, contextWindow, price }: Listing["models"][number]): string[] => [
  oneLine(id),
  contextWindow ? compact(contextWindow) : UNKNOWN,
  ...[price?.input, price?.cacheRead, price?.output].map(rate),
];

async function refresh(cli: Cli, env: Env, { outputFormat }: Flags): Promise<void> {
  const { refreshTables } = await import("@troupe/providers/refresh");
  const { tables, date, warnings } = await refreshTables(env, locations(env).home);
  for (const warning of warnings) cli.warn(oneLine(warning));
  const models = Object.values(tables).flatMap((table) => Object.keys(table.models)).length;
  if (outputFormat !== "text") return printJson(cli.stdout, outputFormat, { date, models });
  cli.stdout.line(`Saved the limits and prices of ${count(models, "model")}, as of ${date}.`);
}

async function list(cli: Cli, env: Env, filter: string, flags: Flags): Promise<void> {
  const { stdout } = cli;
  const { settings, warnings } = await loadProject({ workspace: flags.workspace, trust: flags.trust, env });
  for (const warning of warnings) cli.warn(warning);
  const wanted = resolveModel({ flags, env, settings, mode: settings.mode ?? "code" });
  const providers = providersFor(env, settings);
  const { source, problem, models: all } = await providers.listModels(wanted);
  const provider = wanted.provider ?? defaultProvider(env);
  const why = `Could not get the list of models from ${provider}. ${oneLine(problem ?? "")}`;
  if (problem && all.length === 0) throw new UsageError(why);
  if (problem) cli.warn(`${why} These are the models that Troupe knows of.`);
  const models = all.filter(({ id }) => id.toLowerCase().includes(filter.toLowerCase()));
  if (flags.outputFormat !== "text") {
    return printJson(
      stdout,
      flags.outputFormat,
      models.map((model) => ({ provider, ...model, source })),
    );
  }
  if (models.length === 0) return stdout.line(`${provider} has no ${filter ? "such model" : "models"}.`);
  stdout.lines(withHeader(["MODEL", "WINDOW", "INPUT", "CACHED", "OUTPUT"], models.map(rowOf), stdout));
  const date = providers.dateOf(provider);
  const note = `Prices are for a million tokens, as of ${date}. To update them: troupe models --refresh`;
  if (date) stdout.line(stdout.paint("dim", `\n${note}`));
}

export function define(command: Command, cli: Cli): void {
  command.argument("[filter]", "only the models whose id holds this text", "");
  for (const option of providerFlags()) command.addOption(option);
  command
    .option("--refresh", "download the newest limits and prices, in place of listing")
    .addOption(workspaceOption())
    .addOption(trustOption())
    .addOption(formatOption())
    .action(async (filter: string, flags: Flags) => {
      const env = await loadEnv(cli.env);
      return flags.refresh ? refresh(cli, env, flags) : list(cli, env, filter, flags);
    });
}
