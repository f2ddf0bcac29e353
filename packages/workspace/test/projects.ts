// Small real projects, which need no network.
import { execSync } from "node:child_process";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { put } from "./snapshots/scene.ts";

export const json = JSON.stringify;

export function toolEnv(more = {}) {
  const home = scratchDir();
  const pnpm = join(dirname(createRequire(import.meta.url).resolve("pnpm")), "bin/pnpm.cjs");
  put(home, { "bin/pnpm": { linkTo: pnpm } });
  const env = cleanEnv(home);
  return {
    ...env,
    PATH: `${home}/bin:${env.PATH}`,
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    YARN_ENABLE_NETWORK: "0",
    YARN_ENABLE_TELEMETRY: "0",
    YARN_NODE_LINKER: "node-modules",
    PIP_NO_INDEX: "1",
    UV_OFFLINE: "1",
    ...more,
  };
}

export function sh(cwd, command, env) {
  try {
    return execSync(command, { cwd, env, encoding: "utf8", stdio: "pipe" });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
