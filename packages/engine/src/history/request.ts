import { loadProject } from "@troupe/project";
import { foldTree, rootIdOf, UsageError, type WireRequest } from "@troupe/protocol";
import type { SharedServices } from "../run/context.ts";
import { knownTask } from "../run/open.ts";
import { withSummaryRequest } from "../turn/condense.ts";

/** Nothing of a request's encoding is stored: the fold gives what the provider was given, and it encodes that again. */
export async function wireRequest(services: SharedServices, taskId: string, seq: number): Promise<WireRequest> {
  const { journal, env, home } = services;
  const events = await journal.read(rootIdOf(taskId));
  const [sent, answer] = events.filter(
    (event) => event.seq >= seq && event.taskId === taskId && (event.type === "request.sent" || "tokens" in event),
  );
  if (sent?.type !== "request.sent" || sent.seq !== seq) {
    throw new UsageError(`Event ${seq} is no request of the task ${taskId}.`);
  }
  const { summary } = sent;
  if (answer?.type === "request.answered" && !summary) {
    throw new UsageError("This request for a summary is from an older Troupe, which did not record what it held.");
  }
  const state = foldTree(rootIdOf(taskId), events.slice(0, seq));
  const { model, messages, workspace, prefix: cacheKey = "" } = knownTask(state, taskId);
  const { system = "", tools = [] } = state.prefixes.get(cacheKey) ?? {};
  const request = summary
    ? { model: summary.model, messages: withSummaryRequest(messages.slice(0, summary.of), summary.focus) }
    : { model, messages };
  // The folder may be gone, or on another machine. The user's own settings still count then.
  const project = await loadProject({ workspace, env }).catch(() => loadProject({ workspace: home, env }));
  const adjusted = answer && "tokens" in answer ? answer.adjusted : undefined;
  return services.providersFor(project).rebuild({ ...request, system, tools, cacheKey }, adjusted);
}
