import { mkdir } from "node:fs/promises";
import { findSecrets } from "@troupe/engine";
import { type Env, loadProject } from "@troupe/project";
import type { JobKind } from "../../worker/worker.ts";
import { toolCalls } from "./service.ts";

export async function toolCallJobs({ env, home }: { env: Env; home: string }): Promise<JobKind> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  // Only the worker's own settings can say which of its variables hold keys.
  const { settings } = await loadProject({ workspace: home, env });
  const { commandEnv, masker } = findSecrets(env, settings, []);
  return toolCalls({ home, env: commandEnv, masker });
}
