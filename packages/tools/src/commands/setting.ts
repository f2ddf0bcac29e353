import { realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Confinement, Folder } from "@troupe/protocol";
import { type Environment, envForCopy, envForGit } from "@troupe/workspace";
import { sandboxFor } from "./sandbox.ts";
import type { SandboxProxy } from "./sandbox-proxy.ts";

/** These installers keep what they download under the home folder, which a confined command cannot write to. */
const CACHES = ["npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "BUN_INSTALL_CACHE_DIR"];

/**
 * How any command is started for a task: with its environment moved into its copy, and confined if the run asks.
 * The caller closes `proxy` once the command's processes are gone.
 */
export async function commandSetting(
  { root, originals }: Folder,
  { sandbox, allowHosts = [], protect }: Confinement,
  scratch: string,
  inherited: Environment,
): Promise<{ env: Environment; launcher?: string[]; proxy?: SandboxProxy }> {
  const env = originals.reduce((moved, from) => envForCopy(moved, { from, to: root }), envForGit(inherited, root));
  if (!sandbox) return { env };
  const open = { root: await realpath(root), scratch: await realpath(scratch), protect };
  const proxy =
    allowHosts.length > 0 ? await (await import("./sandbox-proxy.ts")).startProxy(allowHosts, env) : undefined;
  // Credentials are looked for where the user's own variables say, and not where they lead in a copy.
  const launcher = await sandboxFor(open, { ...inherited, PATH: env.PATH }, proxy).catch(async (error) => {
    await proxy?.close();
    throw error;
  });
  const caches = proxy && Object.fromEntries(CACHES.map((name) => [name, join(open.scratch, ".cache", name)]));
  return { env: { ...env, ...proxy?.variables, ...caches, TMPDIR: open.scratch }, launcher, proxy };
}
