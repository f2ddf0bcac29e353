import { spawnSync } from "node:child_process";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { TASKS } from "../bench/live/tasks.mjs";

it.runIf(process.platform === "linux").each(Object.entries(TASKS))(
  "the check of the live task %s passes only once it is solved",
  (_, { files, check, solution }) => {
    const cwd = scratchDir(files);
    const passes = (command: string) => spawnSync("sh", ["-c", command], { cwd, env: cleanEnv(cwd) }).status === 0;
    expect([check, solution, check].map(passes)).toEqual([false, true, true]);
  },
);
