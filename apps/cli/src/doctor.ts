import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Env, fitRules, loadEnv, loadProject, locations, type Project, resolveModel } from "@troupe/project";
import { messageOf } from "@troupe/protocol";
import { keyVariables, listProviders } from "@troupe/providers";
import type { Cli } from "./cli.ts";
import { providersFor } from "./providers.ts";
import { count, table } from "./view/text.ts";

export interface Finding {
  subject: string;
  /** A problem stops a task from running. */
  status: "ok" | "warning" | "problem";
  detail: string;
}

const finding = (status: Finding["status"], subject: string, detail: string): Finding => ({ subject, status, detail });

/** A check that throws has found a problem, and the others still run. */
async function attempt(subject: string, check: () => Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [finding("problem", subject, messageOf(error))];
  }
}

function program(subject: string, version: string | undefined, oldest: string): Finding {
  if (version && version.localeCompare(oldest, "en", { numeric: true }) >= 0) return finding("ok", subject, version);
  return finding("problem", subject, `${version ?? "not found"}; Troupe needs ${oldest} or later`);
}

function gitVersion(env: Env): string | undefined {
  const { stdout } = spawnSync("git", ["--version"], { env, encoding: "utf8", timeout: 10_000 });
  return /\d+(\.\d+)+/.exec(stdout ?? "")?.[0];
}

async function state(cli: Cli): Promise<Finding[]> {
  const tasks = await (await cli.runtime()).list();
  return [finding("ok", "state", `${locations(cli.env).home} (${count(tasks.length, "task")})`)];
}

/** Names only: this output gets pasted into bug reports. */
function keys(shell: Env, env: Env): Finding[] {
  const file = join(locations(shell).configDir, ".env");
  const set = keyVariables.filter((name) => env[name]);
  if (set.length === 0) return [finding("warning", "keys", `none in the environment or in ${file}`)];
  return set.map((name) => finding("ok", "key", `${name}, from ${shell[name] ? "the environment" : file}`));
}

/** For whoever has no model to run with yet. */
function providerList(env: Env): Finding {
  const rows = listProviders(env).map(({ name, keyVariable, keyRequired }) => [name, keyRequired ? keyVariable : ""]);
  return finding("warning", "providers", table([["--provider", "needs"], ...rows]).join("\n"));
}

/** Models and prices change about once a month. */
const FRESH_FOR_MS = 45 * 86_400_000;

function model(env: Env, { settings, rules }: Project): Finding[] {
  const providers = providersFor(env, settings);
  const choice = providers.choose(resolveModel({ env, settings, mode: settings.mode ?? "code" }));
  const name = `${choice.model} from ${choice.provider}${choice.baseUrl ? ` at ${new URL(choice.baseUrl).host}` : ""}`;
  const date = providers.dateOf(choice.provider);
  const isStale = date !== undefined && Date.now() - Date.parse(date) > FRESH_FOR_MS;
  const inPrompt = rules.filter(({ paths }) => !paths);
  const { warnings } = fitRules(inPrompt, providers.infoOf(choice).contextWindow);
  return [
    ...warnings.map((warning) => finding("warning", "rules", warning)),
    providers.infoOf(choice).price
      ? finding("ok", "model", name)
      : finding("warning", "model", `${name}; its price is unknown, so --max-cost cannot be used`),
    ...(isStale ? [finding("warning", "prices", `as of ${date}; to update them: troupe models --refresh`)] : []),
  ];
}

function sources(project: Project): Finding[] {
  const found = project.sources.map(({ kind, file, name, skipped }) => {
    const what = name ? `${name} in ${file}` : file;
    return skipped ? finding("warning", kind, `skipped ${what}: ${skipped}`) : finding("ok", kind, what);
  });
  const isNew = (warning: string) => !project.sources.some(({ skipped }) => skipped && warning.startsWith(skipped));
  return [...found, ...project.warnings.filter(isNew).map((warning) => finding("warning", "project", warning))];
}

/** Looks at this machine and this project. It sends no request and starts nothing of the project's. */
export async function examine(cli: Cli, options: { workspace?: string; trust?: boolean }): Promise<Finding[]> {
  const { configDir } = locations(cli.env);
  const configured = async () => {
    const env = await loadEnv(cli.env);
    const ofProject = await attempt("settings", async () => {
      const project = await loadProject({ ...options, env });
      const chosen = await attempt("model", () => model(env, project));
      const choices = chosen.some(({ status }) => status === "problem") ? [providerList(env)] : [];
      return [...chosen, ...choices, finding("ok", "project", project.root), ...sources(project)];
    });
    return [...keys(cli.env, env), ...ofProject];
  };
  return [
    program("node", process.versions.node, "20.19"),
    program("git", gitVersion(cli.env), "2.39"),
    finding("ok", "config", existsSync(configDir) ? configDir : `${configDir} (not made yet)`),
    ...(await attempt("state", () => state(cli))),
    ...(await attempt("keys", configured)),
  ];
}
