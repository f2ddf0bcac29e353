import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import type { Catalogue } from "../completion/suggest.ts";

interface Entry {
  summary: string;
  /** Shown under the command's `--help`. */
  examples: [string, ...string[]];
  /** `define` gives the command its arguments, options and action. */
  load(): Promise<{ define(command: Command, cli: Cli, catalogue: Catalogue): void }>;
}

/**
 * Every command, in the order of `--help`. Only the one that is called gets loaded.
 *
 * A new one is a file here that exports `define`. `addRunOptions` gives it the options of `run`, and `reportRun` prints
 * a run, handles signals and sets the exit code. A value named `<file>`, `<dir>` or `<id>`, or parsed with `oneOf`,
 * completes by itself. Test it with `stage` from `test/harness.ts`, which runs the executable against a scripted model.
 */
export const COMMANDS = {
  run: {
    summary: "Run one task unattended",
    examples: [
      'troupe run "fix the failing test" --yes',
      'troupe run --prompt-file task.md --allow edit --allow-command "npm test" --max-cost 2',
      'troupe run "upgrade to Express 5" --yes --branch express-5 --pr',
      "git diff | troupe run - --mode ask --output-format json",
    ],
    load: () => import("./run.ts"),
  },
  resume: {
    summary: "Continue a task and its whole tree, answer its question, or follow up on it",
    examples: ["troupe resume --last --yes", 'troupe resume fix-login "now add a test for it" --yes'],
    load: () => import("./resume.ts"),
  },
  attach: {
    summary: "Watch and steer a task that any process runs, such as one started with --detach",
    examples: ["troupe attach fix-login", "troupe attach --last --output-format json"],
    load: () => import("./attach.ts"),
  },
  workflow: {
    summary: "Run a script or a statechart that drives agents, or run it again and pay only for what changed",
    examples: [
      "troupe workflow audit.js --id audit --yes",
      `troupe workflow until-green --args '{"check": "npm test", "rounds": 3}' --yes`,
    ],
    load: () => import("./workflow.ts"),
  },
  batch: {
    summary: "Run many tasks from a table, each in its own copy of the code",
    examples: [
      'troupe batch jobs.csv --yes --verify "npm test" --attempts 2 --out results --apply',
      "troupe batch --glob 'src/**/*.js' --prompt 'Port {{file}} to TypeScript' --allow edit --dry-run",
      "troupe batch exercises.yaml --yes --model a,b --repeat 5",
      "troupe batch status nightly",
    ],
    load: () => import("./batch.ts"),
  },
  list: {
    summary: "List root tasks, newest first",
    examples: ["troupe list", "troupe list -w . --output-format json"],
    load: () => import("./list.ts"),
  },
  show: {
    summary: "Show a task's tree and transcript",
    examples: ["troupe show fix-login", "troupe show fix-login.2", "troupe show --last --output-format json"],
    load: () => import("./show.ts"),
  },
  diff: {
    summary: "Show what a task changed, as a patch",
    examples: ["troupe diff fix-login", "troupe diff --last --stat", "troupe diff fix-login.2 | git apply"],
    load: () => import("./diff.ts"),
  },
  ship: {
    summary: "Put a task's changes on a branch, push it, and open a pull request",
    examples: ["troupe ship --last --branch fix/login", "troupe ship fix-login.2 --branch fix/login --pr"],
    load: () => import("./ship.ts"),
  },
  checkpoints: {
    summary: "List the points that a task can go back to",
    examples: ["troupe checkpoints fix-login", "troupe checkpoints --last --output-format json"],
    load: () => import("./checkpoints.ts"),
  },
  restore: {
    summary: "Undo a task's changes, or go back to one of its checkpoints",
    examples: ["troupe restore --last", "troupe restore fix-login --to 3 --conversation", "troupe restore fix-login.2"],
    load: () => import("./restore.ts"),
  },
  fork: {
    summary: "Start a new task from an earlier point, with another message or model",
    examples: [
      'troupe fork fix-login --at 2 "keep the old API" --yes',
      "troupe fork --last --at 0 --provider ollama --model qwen3 --yes",
    ],
    load: () => import("./fork.ts"),
  },
  send: {
    summary: "Send a task a message for its next turn",
    examples: ['troupe send fix-login.2 "leave the migrations alone"'],
    load: () => import("./send.ts"),
  },
  approve: {
    summary: "Approve one call that waits",
    examples: ["troupe approve fix-login", "troupe approve fix-login.2 call_7"],
    load: () => import("./approve.ts"),
  },
  deny: {
    summary: "Refuse one call that waits",
    examples: ['troupe deny fix-login --reason "use pnpm, not npm"'],
    load: () => import("./deny.ts"),
  },
  answer: {
    summary: "Answer a task's question",
    examples: ['troupe answer fix-login.2 "PostgreSQL"'],
    load: () => import("./answer.ts"),
  },
  cancel: {
    summary: "End a subtask and all below it, or interrupt a whole tree",
    examples: ["troupe cancel fix-login.2", "troupe cancel fix-login"],
    load: () => import("./cancel.ts"),
  },
  worker: {
    summary: "Take tool calls and batch rows from a Redis queue",
    examples: ["troupe worker --redis redis://localhost:6379 --concurrency 4"],
    load: () => import("./worker.ts"),
  },
  workers: {
    summary: "Show the workers that are alive, and what each is doing",
    examples: ["troupe workers --redis redis://localhost:6379", "troupe workers --output-format json"],
    load: () => import("./workers.ts"),
  },
  acp: {
    summary: "Work for an editor over the Agent Client Protocol, on stdin and stdout",
    examples: ["troupe acp", 'troupe acp --allow edit --allow-command "npm test"'],
    load: () => import("./acp.ts"),
  },
  ui: {
    summary: "See and steer every task in the browser",
    examples: ["troupe ui", "troupe ui -w ../shop --port 7420 --allow edit"],
    load: () => import("./ui.ts"),
  },
  export: {
    summary: "Write a task as Markdown, or as one HTML file that replays it offline",
    examples: ["troupe export fix-login > fix-login.md", "troupe export --last --out run.html"],
    load: () => import("./export.ts"),
  },
  models: {
    summary: "List the models that your provider has, with their windows and prices",
    examples: ["troupe models", "troupe models qwen --provider ollama", "troupe models --refresh"],
    load: () => import("./models.ts"),
  },
  modes: {
    summary: "List the modes that apply in a project",
    examples: ["troupe modes", "troupe modes -w ../shop --output-format json"],
    load: () => import("./modes.ts"),
  },
  workflows: {
    summary: "List the saved and built-in workflows",
    examples: ["troupe workflows", "troupe workflows -w ../shop --output-format json"],
    load: () => import("./workflows.ts"),
  },
  mcp: {
    summary: "List the MCP servers and what they offer, or sign in to one",
    examples: ["troupe mcp list", "troupe mcp login linear", "troupe mcp logout linear"],
    load: () => import("./mcp.ts"),
  },
  trust: {
    summary: "Let a project's own config start programs and grant approvals",
    examples: ["troupe trust", "troupe trust -w ../shop --revoke"],
    load: () => import("./trust.ts"),
  },
  import: {
    summary: "Bring in Roo Code's settings, modes, MCP servers and task history",
    examples: ["troupe import --dry-run", "troupe import roo-code-settings.json", "troupe import ~/roo-storage"],
    load: () => import("./import.ts"),
  },
  doctor: {
    summary: "Check Node, git, keys and config, and show what is loaded",
    examples: ["troupe doctor", "troupe doctor -w ../shop --output-format json"],
    load: () => import("./doctor.ts"),
  },
  gc: {
    summary: "Clear what crashes left behind, and old tasks on request",
    examples: ["troupe gc", "troupe gc --older-than 30d --dry-run", "troupe gc fix-login", "troupe gc --redis"],
    load: () => import("./gc.ts"),
  },
  completion: {
    summary: "Print the script that completes commands, options and task ids in your shell",
    examples: [
      'eval "$(troupe completion bash)"',
      'eval "$(troupe completion zsh)"',
      "troupe completion fish | source",
    ],
    load: () => import("./completion.ts"),
  },
  demo: {
    summary: "Watch a workflow be interrupted and carry on, with a scripted model and no key",
    examples: ["troupe demo", "troupe demo --ui", "troupe demo --output-format stream-json"],
    load: () => import("./demo.ts"),
  },
} satisfies Record<string, Entry>;

export type CommandName = keyof typeof COMMANDS;

export const isCommand = (word: string): word is CommandName => Object.hasOwn(COMMANDS, word);
