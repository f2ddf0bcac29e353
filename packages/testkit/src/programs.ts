import { spawnSync } from "node:child_process";
import { describe } from "vitest";

/** Where a program is on the PATH, or nothing. */
export const findProgram = (program: string): string | undefined =>
  spawnSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).stdout.trim() || undefined;

/** `describe` for tests that need these programs. Without one they are skipped, loudly; in CI they fail. */
export function describeWith(programs: string[], name: string, tests: () => void): void {
  const missing = programs.filter((program) => !findProgram(program));
  const skipped = missing.length > 0 && !process.env.CI;
  if (skipped) console.warn(`SKIPPED: the tests of "${name}" need ${missing.join(" and ")}.`);
  describe.skipIf(skipped)(name, tests);
}
