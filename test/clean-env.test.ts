import { readdirSync } from "node:fs";
import { userInfo } from "node:os";
import { expect, it } from "vitest";
import { userFolder } from "../packages/project/src/locations.ts";

it("gives Troupe an empty home folder if a test passes it the process's environment, or none", () => {
  for (const env of [process.env, {}]) {
    expect(userFolder(env)).not.toBe(userInfo().homedir);
    expect(readdirSync(userFolder(env))).toEqual([]);
  }
});
