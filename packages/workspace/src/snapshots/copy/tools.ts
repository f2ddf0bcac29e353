// On many small files, the system's own programs are several times quicker than Node, and use other cores.
// Each is only a shortcut: where it is missing or fails, the caller does the work itself.
import { execFile, spawn } from "node:child_process";
import { promisify } from "node:util";

/** Up to here, starting a program costs more than it saves. */
export const MANY_FILES = 1000;

// The user's PATH may lead into the project.
const env = { PATH: "/usr/bin:/bin" };

/** Starts a program that may outlive this process. False if it could not be started. */
export function startSystemTool(name: string, args: string[]): boolean {
  const child = spawn(name, args, { env, detached: true, stdio: "ignore" }).on("error", () => {});
  child.unref();
  return child.pid !== undefined;
}

/** Gives the program's output, or nothing if it failed. */
export async function trySystemTool(name: string, args: string[], signal?: AbortSignal): Promise<string | undefined> {
  if (process.platform === "win32") return undefined;
  const running = promisify(execFile)(name, args, { env, maxBuffer: 2 ** 26 });
  const stop = () => running.child.kill();
  signal?.addEventListener("abort", stop);
  try {
    return (await running).stdout;
  } catch {
    return undefined;
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}
