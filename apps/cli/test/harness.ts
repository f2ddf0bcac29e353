import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cleanEnv, finish, type Script, scratchDir, scratchRepo, startModel } from "@troupe/testkit";
import { onTestFinished } from "vitest";

/** The built executable, so `npm run build` comes first. */
export const BIN = fileURLToPath(new URL("../../../bin/troupe.js", import.meta.url));

export const KEY = "sk-test-not-a-key";

interface Launch {
  env?: Record<string, string | undefined>;
  /** Without it, stdin is a pipe that stays open and silent. */
  stdin?: string | Uint8Array;
}

/** Starts `troupe`. What it has printed so far is in `output`; it is killed after the running test. */
function launch(args: readonly string[], cwd: string, { env, stdin }: Launch) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  if (stdin !== undefined) child.stdin.end(stdin);
  const exited = once(child, "close").then(([code]) => ({
    code,
    ...output,
    get json() {
      return JSON.parse(output.stdout);
    },
  }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return { child, output, exited };
}

/** A scratch repository and home, and a scripted model that every run reaches with no flags. */
export async function stage(script: Script = () => finish(), files: Record<string, string | Uint8Array> = {}) {
  const model = await startModel(script);
  const workspace = scratchRepo(files);
  const home = scratchDir();
  const env = {
    ...cleanEnv(home),
    TMPDIR: home,
    TROUPE_HOME: join(home, "troupe"),
    TROUPE_PROVIDER: "openai-compatible",
    TROUPE_MODEL: "scripted",
    TROUPE_BASE_URL: `${model.url}/v1`,
    OPENAI_API_KEY: KEY,
  };
  const start = (args: readonly string[], options: Launch = {}) =>
    launch(args, workspace, { ...options, env: { ...env, ...options.env } });
  return {
    model,
    workspace,
    env,
    start,
    troupe: (...args: string[]) => start(args).exited,
    has: (path: string) => existsSync(join(workspace, path)),
    read: (path: string) => readFileSync(join(workspace, path), "utf8"),
  };
}

/** For a test that detaches a task: if it fails halfway, the task's process must not outlive it. */
export function cancelOnFailure({ env }: { env: Launch["env"] }, id: string): void {
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") spawnSync(process.execPath, [BIN, "cancel", id], { env });
  });
}

export const JSON_OUTPUT = ["--output-format", "json"];

/** The arguments of the command that the output offers after `label`. */
export const offered = (stderr: string, label: string) =>
  new RegExp(`${label}.*? troupe (.*)`).exec(stderr)?.[1]?.split(" ") ?? [];
