// The steps of action.yml. They are separate processes so that the agents' one never has the token.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseInputs, planOf } from "./plan.mjs";
import { setOutputs, withoutRunnerCommands } from "./runner.mjs";

const { INPUTS, PLAN, EXIT_CODE, TOKEN, ...env } = process.env;
const BIN = join(import.meta.dirname, "../bin/troupe.js");
const BOT = { name: "github-actions[bot]", email: "41898282+github-actions[bot]@users.noreply.github.com" };
const WRONG_USAGE = 2;

const readPlan = () => JSON.parse(readFileSync(PLAN, "utf8"));

/** Has git and gh use this token, and store it nowhere. */
const signedIn = (token) => ({
  GH_TOKEN: token,
  ...{ GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "credential.helper", GIT_CONFIG_VALUE_0: "!gh auth git-credential" },
});

function identity() {
  if (spawnSync("git", ["config", "user.email"]).status === 0) return {};
  const as = (role) => ({ [`GIT_${role}_NAME`]: BOT.name, [`GIT_${role}_EMAIL`]: BOT.email });
  return { ...as("AUTHOR"), ...as("COMMITTER") };
}

function troupe({ folder }, args, { input = "", token, stdout = "inherit" } = {}) {
  const own = { TROUPE_HOME: join(folder, "home"), ...env, ...identity(), ...(token && signedIn(token)) };
  const stdio = ["pipe", stdout, "inherit"];
  return spawnSync(process.execPath, [BIN, ...args], { env: own, input, stdio, maxBuffer: Infinity });
}

const summaryOf = (plan, ...command) =>
  JSON.parse(troupe(plan, [...command, plan.id, "--output-format", "json"], { stdout: "pipe" }).stdout);

function rowsOf({ results }) {
  const lines = readFileSync(join(results, "results.jsonl"), "utf8").match(/.+/g) ?? [];
  return lines.map((line) => JSON.parse(line));
}

/** Names only the rows that have a branch, so that none runs again while the token is at hand. */
function publishBatch(plan) {
  const rows = rowsOf(plan).flatMap(({ id, branch }) => (branch ? [`--only=${id}`] : []));
  const publishes = plan.publishes && rows.length > 0;
  const code = publishes ? troupe(plan, ["batch", "retry", plan.id, "--pr", ...rows], { token: TOKEN }).status : 0;
  const urls = new Set(rowsOf(plan).flatMap(({ url }) => url ?? []));
  return { code, status: summaryOf(plan, "batch", "status").status, urls: [...urls].join("\n"), results: plan.results };
}

function publishTask(plan) {
  const publishes = plan.publishes && EXIT_CODE === "0";
  const code = publishes ? troupe(plan, ["resume", plan.id, "--pr"], { token: TOKEN }).status : 0;
  const { status, result, shipped } = summaryOf(plan, "show");
  return { code, status, result, urls: shipped?.url };
}

/** Each gives its exit code. */
const STEPS = {
  check() {
    const inputs = parseInputs(INPUTS);
    const folder = mkdtempSync(join(env.RUNNER_TEMP, "troupe-"));
    const plan = planOf(inputs, { id: `${env.GITHUB_RUN_ID}-${env.GITHUB_RUN_ATTEMPT}`, folder });
    if (plan.publishes) {
      const options = { env: { ...env, ...signedIn(inputs.token) }, stdio: ["ignore", "ignore", "inherit"] };
      execFileSync("gh", ["auth", "status"], options);
      execFileSync("git", ["ls-remote", "--heads", "origin"], options);
    }
    writeFileSync(join(folder, "plan.json"), JSON.stringify(plan));
    setOutputs({ plan: join(folder, "plan.json") });
    return 0;
  },

  work() {
    const plan = readPlan();
    if (plan.prompt) writeFileSync(plan.promptFile, plan.prompt);
    const code = troupe(plan, plan.command, { input: plan.context }).status ?? 1;
    setOutputs({ "exit-code": code });
    // Any other failure is reported last, since a batch's good rows are still to be published.
    return code === WRONG_USAGE ? code : 0;
  },

  finish() {
    const plan = readPlan();
    const { code, ...outputs } = plan.results ? publishBatch(plan) : publishTask(plan);
    setOutputs(outputs);
    return Number(EXIT_CODE) || (code ?? 1);
  },
};

process.exitCode = withoutRunnerCommands(() => {
  try {
    return STEPS[process.argv[2]]();
  } catch (error) {
    console.error(`troupe: ${error.message}`);
    return WRONG_USAGE;
  }
});
