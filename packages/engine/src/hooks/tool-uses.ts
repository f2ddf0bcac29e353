// A call in the terms of Claude Code's tools, which are those that hooks are written for.
import { resolve } from "node:path";
import { CLAUDE_TOOLS } from "@troupe/project";
import type { Call, PlannedWrite, TaskState } from "@troupe/protocol";
import { editsIn, plainMcpName } from "@troupe/tools";
import { withPathsIn } from "@troupe/workspace";
import type { RunContext } from "../run/context.ts";

export interface ToolUse {
  /** What a matcher may call it. The first is the hook's `tool_name`. */
  names: string[];
  input: Record<string, unknown>;
}

const PATHS = ["file_path", "path"];

const claudeToolFor = ({ name }: Call) => CLAUDE_TOOLS.find(({ tools }) => tools.includes(name));

/** One use for each file that the call changes, so that a guard on `Edit|Write` sees them all. */
export function usesOf(
  { folders, mcp }: RunContext,
  task: TaskState,
  call: Call,
  writes: readonly PlannedWrite[] = [],
): ToolUse[] {
  const { root, originals } = folders.of(task.id);
  const plainName = mcp?.tools.find(({ name }) => name === call.name)?.plainName;
  const absolute = (path: string) => resolve(root, withPathsIn(root, originals, path));
  const editing = (path: string, before: string | undefined, after: string): ToolUse =>
    before === undefined
      ? { names: ["Write", call.name], input: { file_path: absolute(path), content: after } }
      : { names: ["Edit", call.name], input: { file_path: absolute(path), old_string: before, new_string: after } };
  const uses = editsIn(call)?.map(({ path, before, after }) => editing(path, before, after)) ?? [
    asOneUse(call, absolute, plainName),
  ];
  // Where a link leads, or what a tool of another kind writes.
  const unnamed = writes.filter(({ path }) => !uses.some(({ input }) => input.file_path === absolute(path)));
  const [first] = uses;
  return uses.concat(
    unnamed.map(({ path }) =>
      first?.input.file_path && uses.length === 1
        ? { ...first, input: { ...first.input, file_path: absolute(path) } }
        : editing(path, undefined, ""),
    ),
  );
}

function asOneUse(call: Call, absolute: (path: string) => string, plainName = call.name): ToolUse {
  const { name, args } = call;
  // A tool that is loaded on demand is the same to a hook as one that is called by its own name.
  if (name === "use_mcp_tool") {
    const own = plainMcpName({ server: String(args.server_name), tool: String(args.tool_name) });
    const { names, input } = asOneUse({ ...call, name: own, args: { ...(args.arguments as object) } }, absolute);
    return { names: [...names, name], input };
  }
  const tool = claudeToolFor(call);
  if (!tool) return { names: [name.startsWith("mcp--") ? plainName.replaceAll("--", "__") : name, name], input: args };
  const entries = Object.entries(tool.parameters).flatMap(([theirs, ours]) => {
    const value = args[ours] ?? undefined;
    if (PATHS.includes(theirs)) return [[theirs, absolute(String(value ?? "."))]];
    return value === undefined ? [] : [[theirs, value]];
  });
  const listed = name === "list_files" && { pattern: args.recursive ? "**/*" : "*" };
  return { names: [...tool.names, name], input: { ...Object.fromEntries(entries), ...listed } };
}

/** The call's arguments with a hook's input in their place. Nothing if the call is no single use of a tool. */
export function argumentsFrom(call: Call, input: ToolUse["input"]): Call["args"] | undefined {
  if (editsIn(call)) return undefined;
  if (call.name === "use_mcp_tool") return { ...call.args, arguments: input };
  const tool = claudeToolFor(call);
  if (!tool) return input;
  const given = Object.entries(tool.parameters).filter(([theirs]) => theirs in input);
  return { ...call.args, ...Object.fromEntries(given.map(([theirs, ours]) => [ours, input[theirs]])) };
}
