import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describeWithRedis } from "@troupe/testkit";
import { expect, it } from "vitest";
import { root } from "../scripts/lib/repo.mjs";

describeWithRedis("a small soak", () => {
  it("does each row and step once and lands only accepted work, though workers are killed and paused and Redis restarts", async () => {
    const soak = promisify(execFile)(process.execPath, [join(root, "scripts/soak.mjs"), "10", "1"], {
      timeout: 170_000,
    });
    expect((await soak).stdout).toMatch(
      /[1-9] kills, [1-9] long pauses.*\nEvery row succeeded once.*\n1 workflows .* 1 reviewed trees/,
    );
  }, 180_000);
});
