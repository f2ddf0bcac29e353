import { realpath } from "node:fs/promises";
import type { Folder, Policy } from "@troupe/protocol";
import { type Environment, envForCopy, envForGit } from "@troupe/workspace";
import { sandboxFor } from "./sandbox.ts";

/** How any command is started for a task: with its environment moved into its copy, and confined if the run asks. */
export async function commandSetting(
  { root, originals }: Folder,
  { sandbox, protect }: Pick<Policy, "sandbox" | "protect">,
  scratch: string,
  inherited: Environment,
): Promise<{ env: Environment; launcher?: string[] }> {
  const env = originals.reduce((moved, from) => envForCopy(moved, { from, to: root }), envForGit(inherited, root));
  if (!sandbox) return { env };
  const open = { root: await realpath(root), scratch: await realpath(scratch), protect };
  return { env: { ...env, TMPDIR: open.scratch }, launcher: await sandboxFor(open, env) };
}
