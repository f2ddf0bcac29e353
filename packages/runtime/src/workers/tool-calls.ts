import { mkdir } from "node:fs/promises";
import { type Env, loadProject } from "@troupe/project";
import { type JobKind, toolCalls } from "@troupe/queue";
import { secretsOf } from "../tree/secrets.ts";

export async function toolCallsOf({ env, home }: { env: Env; home: string }): Promise<JobKind> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  // Only the worker's own settings can say which of its variables hold keys.
  const { settings } = await loadProject({ workspace: home, env });
  const { commandEnv, masker } = secretsOf(env, settings, []);
  return toolCalls({ home, env: commandEnv, masker });
}
