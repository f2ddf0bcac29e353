// How each agent is started, with its own default prompt and tools. Inside the sandbox its home is /mnt/home.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/lib/repo.mjs";
import { cache, fromCondaForge } from "./install.mjs";

const PI = "@earendil-works/pi-coding-agent@1.10.0";

/** pi needs a newer Node than Troupe does, and both get the same. */
export const nodeFolder = () => fromCondaForge("node24", "nodejs=24", "ripgrep");

function installPi() {
  const program = join(cache, "pi/node_modules/.bin/pi");
  if (existsSync(program)) return program;
  const env = { ...process.env, PATH: `${nodeFolder()}:${process.env.PATH}` };
  execFileSync("npm", ["install", "--ignore-scripts", "--prefix", join(cache, "pi"), PI], { env, stdio: "inherit" });
  return program;
}

export const AGENTS = {
  troupe: (prompt, { provider, model, baseUrl, contextWindow }) => ({
    command: [
      ...["node", join(root, "bin/troupe.js"), "run", prompt, "--yes", "--on-ask", "decline"],
      ...["--provider", provider, "--model", model, "--base-url", baseUrl, "--context-window", `${contextWindow}`],
      ...["--stream-timeout", "3600", "--output-format", "stream-json"],
    ],
    hasFailed: ({ type, outcome }) => type === "call.settled" && outcome.status !== "ok",
  }),

  pi(prompt, { model, baseUrl, contextWindow }) {
    const live = { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: model, contextWindow }] };
    // By default pi keeps more room free than this window has, and would summarise after every reply.
    const settings = { compaction: { enabled: false }, httpIdleTimeoutMs: "disabled" };
    return {
      command: [installPi(), "--provider", "live", "--model", model, "--mode", "json", "-p", prompt],
      env: { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
      files: {
        ".pi/agent/models.json": JSON.stringify({ providers: { live } }),
        ".pi/agent/settings.json": JSON.stringify(settings),
      },
      hasFailed: ({ type, isError }) => type === "tool_execution_end" && isError,
    };
  },
};
