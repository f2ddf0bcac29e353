import { loadEnv, loadProject, resolveModel } from "@troupe/project";
import { ApprovalGroup, type Summary } from "@troupe/protocol";
import { defaultProvider, listProviders } from "@troupe/providers";
import { flatten } from "@troupe/view";
import type { Argument, Command, Option } from "commander";
import type { Cli } from "../cli.ts";
import { providersFor } from "../providers.ts";
import { chooseTask } from "../tasks.ts";
import { SHELLS } from "./scripts.ts";

export type Candidate = [word: string, description?: string];
export type Suggestions = Candidate[] | "files" | "folders";

/** What has been typed so far. */
export interface Line {
  cli: Cli;
  command: Command;
  positionals: string[];
  /** By long flag. */
  values: Map<string, string>;
  current: string;
}

type Source = (line: Line) => Suggestions | Promise<Suggestions>;

async function projectOf({ cli, values }: Line) {
  return loadProject({ workspace: values.get("--workspace"), env: await loadEnv(cli.env) });
}

const described = ({ id, status, title }: Summary): Candidate => [id, `${status}: ${title}`];

async function roots({ cli }: Line): Promise<Candidate[]> {
  return (await (await cli.runtime()).list()).map(described);
}

/** Subtasks come once a dot is typed, so that they do not crowd the list. */
async function ids(line: Line): Promise<Candidate[]> {
  const { cli, command, current, values } = line;
  if (values.has("--last")) return [];
  const runtime = await cli.runtime();
  if (command.parent?.name() === "batch") return (await runtime.batches.list()).map(({ id, status }) => [id, status]);
  return current.includes(".") ? (await runtime.list()).flatMap(flatten).map(described) : roots(line);
}

async function checkpoints({ cli, positionals: [id], values }: Line): Promise<Candidate[]> {
  const runtime = await cli.runtime();
  const taskId = await chooseTask(runtime, id, { last: values.has("--last"), workspace: values.get("--workspace") });
  return (await runtime.checkpoints(taskId)).map(({ number, label }) => [String(number), label]);
}

async function calls({ cli, positionals: [id = ""] }: Line): Promise<Candidate[]> {
  return (await (await cli.runtime()).show(id)).waiting.map(({ callId, tool }) => [callId, tool]);
}

function providers({ cli }: Line): Candidate[] {
  return listProviders(cli.env).map(({ name }) => [name]);
}

/** From the catalogue, since a key press must not wait for a server. */
async function models(line: Line): Promise<Candidate[]> {
  const env = await loadEnv(line.cli.env);
  const { settings } = await projectOf(line);
  const flags = { provider: line.values.get("--provider"), profile: line.values.get("--profile") };
  const { provider = defaultProvider(env) } = resolveModel({ flags, env, settings });
  return providersFor(env, settings)
    .knownModels(provider)
    .map((id) => [id]);
}

function groups({ current }: Line): Candidate[] {
  const earlier = current.slice(0, current.lastIndexOf(",") + 1);
  return ApprovalGroup.options.filter((group) => !earlier.includes(group)).map((group) => [earlier + group]);
}

/** By an option's long flag, or else by the name that a definition gives its value. */
const SOURCES = new Map<string, Source>([
  ["--mode", async (line) => (await projectOf(line)).modes.map(({ slug, name }) => [slug, name])],
  ["--profile", async (line) => Object.keys((await projectOf(line)).settings.profiles ?? {}).map((name) => [name])],
  ["--provider", providers],
  ["--model", models],
  ["--fallback-model", models],
  // It mostly names something new.
  ["--id", () => []],
  ["id", ids],
  ["ids", roots],
  ["checkpoint", checkpoints],
  ["call", calls],
  ["groups", groups],
  ["shell", () => SHELLS.map((name) => [name])],
  ["dir", () => "folders"],
  ["file", () => "files"],
  ["paths", () => "files"],
]);

export async function valuesFor(slot: Option | Argument, line: Line): Promise<Suggestions> {
  const { parseArg } = slot;
  if (parseArg && "choices" in parseArg && Array.isArray(parseArg.choices))
    return parseArg.choices.map((word) => [word]);
  const names = "flags" in slot ? [slot.long, /[<[](\w+)/.exec(slot.flags)?.[1]] : [slot.name()];
  const source = names.map((name) => SOURCES.get(name ?? "")).find(Boolean);
  return source?.(line) ?? [];
}
