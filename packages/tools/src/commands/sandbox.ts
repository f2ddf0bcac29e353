import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { UsageError } from "@troupe/protocol";
import { type Environment, findProgram, pathMatcher, pathWithin, runCommand } from "@troupe/workspace";
import { findCredentials } from "./credentials.ts";
import type { SandboxProxy } from "./sandbox-proxy.ts";
import { relayTo } from "./sandbox-relay.ts";

const SEATBELT = "/usr/bin/sandbox-exec";

interface PathRule {
  /** A real path. */
  path: string;
  access: "write" | "read" | "none";
  isFolder?: boolean;
}

interface Confinement {
  /** A later rule wins. What none covers can be read, and not written. */
  paths: readonly PathRule[];
  /** Without one there is no network. */
  proxy?: SandboxProxy;
}

/** The program and arguments that confine a command to the workspace and the scratch folder. */
export async function sandboxFor(
  { root, scratch, protect }: { root: string; scratch: string; protect: string },
  env: Environment,
  proxy: SandboxProxy | undefined,
): Promise<string[]> {
  const isProtected = pathMatcher(protect);
  const entries = await readdir(root, { withFileTypes: true });
  // A hook or a config file written here would run later, outside the sandbox.
  const kept = entries.filter((entry) => !entry.isSymbolicLink() && isProtected(entry.name));
  const paths: PathRule[] = [
    ...[root, scratch].map((path) => ({ path, access: "write" as const })),
    ...kept.map(({ name }) => ({ path: join(root, name), access: "read" as const })),
    ...(await findCredentials(env)).map((found) => ({ ...found, access: "none" as const })),
  ];
  // The rule for a path comes after those for the folders above it.
  return launcher({ paths: paths.sort((a, b) => a.path.length - b.path.length), proxy }, env);
}

/** Rejects with a `UsageError` unless a command can be confined on this machine. */
export async function checkSandbox(env: Environment): Promise<void> {
  const probe = { cwd: "/", env, launcher: launcher({ paths: [] }, env), timeoutMs: 30_000 };
  const { exit, output } = await runCommand("true", probe);
  if (exit === 0) return;
  throw new UsageError(`--sandbox cannot be used here: ${output.trim().split("\n")[0] || `it ended with ${exit}`}`);
}

function launcher(confinement: Confinement, env: Environment): string[] {
  if (process.platform === "darwin") return seatbelt(confinement);
  // A confined command must not be able to supply the next one's sandbox.
  const writable = confinement.paths.filter(({ access }) => access === "write");
  const isFixed = (folder: string) => writable.every(({ path }) => pathWithin(path, folder) === undefined);
  const bwrap = findProgram("bwrap", { PATH: env.PATH?.split(delimiter).filter(isFixed).join(delimiter) });
  if (bwrap) return [bwrap, ...bubblewrap(confinement)];
  throw new UsageError(
    "--sandbox needs bubblewrap, and there is no bwrap on the PATH. Install the bubblewrap package.",
  );
}

function bubblewrap({ paths, proxy }: Confinement): string[] {
  const relay = proxy?.socket ? relayTo(proxy.socket, proxy.port) : undefined;
  return [
    ...["--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    // These hold the sockets of services such as Docker and ssh-agent. NixOS keeps its programs under /run.
    ...["--tmpfs", "/tmp", "--tmpfs", "/run", "--ro-bind-try", "/run/current-system", "/run/current-system"],
    ...paths.flatMap(({ path, access, isFolder }) => {
      if (access === "none") return isFolder ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
      return [access === "write" ? "--bind" : "--ro-bind", path, path];
    }),
    ...(relay?.mounts ?? []),
    "--",
    ...(relay?.launcher ?? []),
  ];
}

const SEATBELT_RULES = {
  write: "allow file-read* file-write*",
  read: "deny file-write*",
  none: "deny file-read* file-write*",
};

/** Paths go in as parameters, so that none can be read as part of the profile. The last rule that matches wins. */
function seatbelt({ paths, proxy }: Confinement): string[] {
  const profile = [
    "(version 1) (allow default) (deny network*) (deny appleevent-send) (deny lsopen) (deny file-write*)",
    '(allow file-write* (regex #"^/dev/(null|zero|stdout|stderr|fd/[0-9]+)$"))',
    ...paths.map(({ access }, n) => `(${SEATBELT_RULES[access]} (subpath (param "P${n}")))`),
    ...(proxy ? [`(allow network-outbound (remote ip "localhost:${proxy.port}"))`] : []),
  ];
  return [SEATBELT, "-p", profile.join("\n"), ...paths.map(({ path }, n) => `-DP${n}=${path}`), "--"];
}
