import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { workers } from "./test/workers.ts";

export default defineConfig({
  plugins: [workers(import.meta.dirname)],
  test: {
    include: ["{apps,packages}/*/test/**/*.test.ts", "machines/test/**/*.test.ts", "test/**/*.test.ts"],
    // Many tests wait on child processes, so one worker a core would leave the cores idle.
    maxWorkers: availableParallelism() + 1,
    // Loading the source anew for each file would take a quarter of the time. So a test must restore any global that it changes.
    isolate: false,
    unstubEnvs: true,
    restoreMocks: true,
    experimental: { fsModuleCache: true },
    setupFiles: ["test/clean-env.ts"],
    // Tests use real processes on machines of any speed; the limit only catches a hang.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
