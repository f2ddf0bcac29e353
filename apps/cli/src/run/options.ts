import { ApprovalGroup, HostPattern, ReasoningEffort } from "@troupe/protocol";
import type { RunOptions } from "@troupe/runtime";
import { type Command, InvalidArgumentError, Option } from "commander";
import { formatOption } from "../options.ts";
import { folder, httpUrl, nonEmpty, numberUpTo, oneOf, positiveNumber, repeated, wholeNumber } from "../parsers.ts";

type Key = keyof RunOptions;

/** An option that commander stores under the runtime's name for it, so that parsed flags are `RunOptions`. */
class RunOption extends Option {
  key: Key = "mode";

  override attributeName(): string {
    return this.key;
  }
}

function flag<K extends Key>(
  key: K,
  flags: string,
  help: string,
  parse?: (text: string, earlier: RunOptions[K]) => RunOptions[K],
): RunOption {
  const option = Object.assign(new RunOption(flags, help), { key });
  return parse ? option.argParser(parse) : option;
}

const groups = (text: string, earlier: readonly ApprovalGroup[] = []) => [
  ...earlier,
  ...text.split(",").map((name) => oneOf(ApprovalGroup.options)(name.trim())),
];

function hosts(text: string, earlier: readonly string[] = []): string[] {
  const { error } = HostPattern.safeParse(text);
  if (error) throw new InvalidArgumentError("Expected a host such as example.com, *.example.com or localhost:3000.");
  return [...earlier, text];
}

const taskFlags = () => [
  flag("workspace", "-w, --workspace <dir>", "folder to work in (default: the current one)", folder),
  flag("mode", "--mode <slug>", "starting mode (default: code)", nonEmpty),
];

/** Those that say which server is asked. */
export const providerFlags = (): Option[] => [
  flag("provider", "--provider <name>", "anthropic, openai, openai-compatible or a preset", nonEmpty),
  flag("profile", "--profile <name>", "a provider profile from the settings", nonEmpty),
  flag("baseUrl", "--base-url <url>", "the provider's address, as its SDK takes it", httpUrl),
];

const fallbackFlag = () =>
  flag("fallbackModels", "--fallback-model <id>", "takes over from an overloaded model (repeatable)", repeated);

const modelFlags = () => [
  ...providerFlags(),
  flag("model", "-m, --model <id>", "model id (default: the provider's)", nonEmpty),
  flag(
    "reasoningEffort",
    "-r, --reasoning-effort <effort>",
    ReasoningEffort.options.join(", "),
    oneOf(ReasoningEffort.options),
  ),
  fallbackFlag(),
  flag("temperature", "--temperature <n>", "from 0 to 2 (default: the provider's)", numberUpTo(2)),
  flag("contextWindow", "--context-window <tokens>", "(default: the model's, else 128000)", wholeNumber(1)),
];

const approvalFlags = () => [
  flag("yes", "-y, --yes", "approve all but denied, ignored, protected and outside paths or commands"),
  flag("allow", "--allow <groups>", `approve these groups: ${ApprovalGroup.options.join(",")}`, groups),
  flag("allowCommands", "--allow-command <prefix>", "approve commands that start so (repeatable)", repeated),
  flag("denyCommands", "--deny-command <prefix>", "refuse commands that start so (repeatable)", repeated),
  flag(
    "onAsk",
    "--on-ask <action>",
    "when a call needs a person: block, decline or wait (default: block)",
    oneOf(["block", "decline", "wait"]),
  ),
  flag("throwaway", "--throwaway", "in a container: --yes covers outside paths too, and servers outlive Troupe"),
  flag("review", "--review", "have a person review each subtask's work before it is merged"),
  flag("trust", "--trust", "let the project's own config start programs and grant approvals"),
  flag("sandbox", "--sandbox", "confine commands to the workspace, without network"),
  flag("allowHosts", "--allow-host <name>", "a host that the sandbox does reach (repeatable)", hosts),
];

const limitFlags = () => [
  flag("maxRequests", "--max-requests <n>", "requests, over the tree's whole life", wholeNumber(1)),
  flag("maxTotalTokens", "--max-total-tokens <n>", "tokens, likewise", wholeNumber(1)),
  flag("maxCostUsd", "--max-cost <usd>", "US dollars, likewise", positiveNumber),
  flag("maxTimeSeconds", "--max-time <seconds>", "running time, likewise", positiveNumber),
  flag("maxParallel", "--max-parallel <n>", "model requests in flight (default: 16)", wholeNumber(1)),
  flag("maxCommands", "--max-commands <n>", "commands at once (default: twice the cores)", wholeNumber(1)),
  flag("maxDepth", "--max-depth <n>", "levels of subtasks below the root (default: 4)", wholeNumber(0)),
  flag("maxRetries", "--max-retries <n>", "retries of one request (default: 8)", wholeNumber(0)),
  flag("streamTimeoutSeconds", "--stream-timeout <seconds>", "silence that is a stall (default: 300)", positiveNumber),
];

/** Adds `--output-format` and all that says how a tree runs. The action's flags are `RunOptions & FormatFlags`. */
export function addRunOptions(command: Command, { without = [] }: { without?: string[] } = {}): Command {
  const wanted = ({ long = "" }: Option) => !without.includes(long);
  for (const option of [...taskFlags(), formatOption()].filter(wanted)) command.addOption(option);
  const sections = { "Model:": modelFlags(), "Approvals:": approvalFlags(), "Limits:": limitFlags() };
  for (const [heading, options] of Object.entries(sections)) {
    for (const option of options.filter(wanted)) command.addOption(option.helpGroup(heading));
  }
  return command;
}

/** The arguments that give a later run these approvals and limits. A task itself remembers its folder and model. */
export function argumentsFor({ redis, ...options }: RunOptions & { redis?: string }): string[] {
  const words = [fallbackFlag(), ...approvalFlags(), ...limitFlags()].flatMap(({ key, long = "" }) =>
    [options[key] ?? []].flat().flatMap((value) => {
      if (typeof value === "boolean") return value ? [long] : [];
      return [long, String(value)];
    }),
  );
  if (redis === undefined) return words;
  // A password is never printed, so it has to be typed again.
  return [...words, "--redis", redis.replace(/\/\/([^:@]*:)?.*@/, "//$1PASSWORD@")];
}
