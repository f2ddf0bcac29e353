import { spawn } from "node:child_process";
import { setLimit } from "./mark.ts";

export interface Guard {
  dismiss(): void;
}

/** Runs a shell script if this process dies, however it dies: a small shell waits on a pipe that only we hold open. */
export function onDeath(script: string, args: readonly string[]): Guard {
  // If this process is itself a command of Troupe's, the guard must not be killed along with it.
  const guard = spawn("/bin/sh", ["-c", `${setLimit("unlimited")}; read -r _; ${script}`, "guard", ...args], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  guard.on("error", () => {}).unref();
  return { dismiss: () => void guard.kill("SIGKILL") };
}
