import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, perTurn, scratchDir, until } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { stage } from "./harness.ts";

/** It prints all the time, as a server that logs does, and counts its rounds once it is asked to. */
const SERVER = "while :; do echo log; if test -e ask; then echo round >> rounds; fi; sleep 0.02; done";

it("writes outside the workspace, and leaves a server that outlives Troupe", async () => {
  const outside = join(scratchDir(), "nginx.conf");
  const calls = [
    call("write_to_file", { path: outside, content: "listen" }),
    call("execute_command", { command: SERVER, timeout: 0.05 }),
  ];
  const s = await stage(perTurn({ calls }), { rounds: "" });
  expect((await s.troupe("run", "serve", "--yes", "--throwaway")).code).toBe(0);
  const group = Number(/kill -- (-\d+)/.exec(s.model.requests[1].results[1])[1]);
  onTestFinished(() => void process.kill(group, "SIGKILL"));
  expect(readFileSync(outside, "utf8")).toBe("listen");
  writeFileSync(join(s.workspace, "ask"), "");
  await until(() => s.read("rounds").split("\n").length > 10);
});
