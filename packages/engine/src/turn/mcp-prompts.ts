import { promptAttachment } from "@troupe/context";
import { messageOf, type Part, type TaskState } from "@troupe/protocol";
import type { RunContext } from "../run/context.ts";

const COMMAND = /^\s*\/(mcp__[\w.-]+)(?:\s+(.*))?$/s;

/** The MCP prompt that a message starts with, filled in by its server. One that fails becomes a note and a warning. */
export async function readPrompt({ mcp, stops, feed }: RunContext, task: TaskState, text: string): Promise<Part[]> {
  const [, name, words = ""] = COMMAND.exec(text) ?? [];
  if (!name || !mcp) return [];
  return stops.during(task.id, async (signal) => {
    await mcp.refresh(signal);
    const prompt = await mcp.prompt(name, words, signal).catch((error) => {
      const problem = `/${name} was not loaded. ${messageOf(error)}`;
      if (!signal.aborted) feed.warn(task.id, problem);
      return { text: problem };
    });
    return promptAttachment(name, prompt);
  });
}
