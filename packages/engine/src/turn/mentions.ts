import { expandMentions } from "@troupe/context";
import type { Outcome, Part, TaskState } from "@troupe/protocol";
import { hostCallOf, outcomeOf } from "../calls/host.ts";
import { switchMode } from "../calls/switch-mode.ts";
import { folderToRead } from "../folders/copies.ts";
import type { RunContext } from "../run/context.ts";
import { editorFactsOf } from "./editor.ts";
import { readPrompt } from "./mcp-prompts.ts";

const TERMINAL_COMMANDS = 3;

/**
 * What a message's mentions and slash commands bring with them. The files among them are added to `seen`, and what
 * could not be attached to `warnings`.
 */
export async function readAttachments(
  run: RunContext,
  task: TaskState,
  text: string,
  notes: { seen: object; warnings: string[] },
): Promise<Part[]> {
  if (!/[@/]/.test(text)) return [];
  const folder = await folderToRead(run, task.id);
  const { project, env } = run;

  const { parts, mode, warnings } = await run.stops.during(task.id, (signal) => {
    // Through the tools, so that the same rules and limits hold, whatever groups the mode has.
    const use = async (name: string, path: string): Promise<Outcome> => {
      const call = hostCallOf(run, task, { type: "call", id: "mention", name, args: { path } }, folder);
      const cleared = { ...call, mode: { ...call.mode, groups: ["read" as const] }, approved: false };
      const outcome = await outcomeOf(run.host.run(cleared, signal));
      Object.assign(notes.seen, outcome.seen);
      return outcome;
    };
    return expandMentions(text, {
      ...{ project, env, signal, root: folder.root, mode: task.mode },
      read: (path) => use("read_file", path),
      list: (path) => use("list_files", path),
      terminal: async () => latestOutput(task),
      diagnostics: async () => (await editorFactsOf(run, task))?.problems,
    });
  });
  notes.warnings.push(...warnings);
  const problem = mode && switchMode(run, task, mode);
  if (problem) run.feed.warn(task.id, problem);
  return [...(await readPrompt(run, task, text)), ...parts];
}

function latestOutput({ messages, reply }: TaskState): string {
  const results = new Map([
    ...messages.flatMap((message) => (message.role === "user" ? message.results : [])).map(byId),
    ...(reply?.calls ?? []).map(({ call, outcome }) => byId({ callId: call.id, text: outcome?.text ?? "" })),
  ]);
  return messages
    .flatMap((message) => (message.role === "assistant" ? message.blocks : []))
    .filter((block) => block.type === "call")
    .filter(({ name }) => name === "execute_command")
    .slice(-TERMINAL_COMMANDS)
    .map(({ id, args }) => `$ ${args.command}\n${results.get(id) ?? ""}`)
    .join("\n\n");
}

const byId = ({ callId, text }: { callId: string; text: string }) => [callId, text] as const;
