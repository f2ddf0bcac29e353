import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { workers } from "./test/workers.ts";

const ALL = ["{apps,packages}/*/test/**/*.test.ts", "machines/test/**/*.test.ts", "test/**/*.test.ts"];

/** Left to `npm run test:slow`, so that `npm test` stays under five minutes on two cores. CI runs both. */
const SLOW = [
  // These drive the built program through a browser, a terminal or a shell.
  "apps/web/test/*.test.ts",
  "apps/cli/test/**/!(run|message|progress|view).test.ts",
  "test/{action,guides}.test.ts",
  // These kill workers, and wait for Redis to notice.
  "packages/runtime/test/{workers,queued-batches}.test.ts",
  "test/soak.test.ts",
  // These make hundreds of copies and merges.
  "packages/runtime/test/{no-lost-work,ship,ignored-files,git,dependencies}.test.ts",
  "packages/runtime/test/{batches,batch-answers,batch-branches,batch-choices,batch-reruns}.test.ts",
  "packages/workspace/test/snapshots/repository.test.ts",
  // These install and build real projects.
  "packages/workspace/test/{install,snapshots/projects}.test.ts",
];

export default defineConfig({
  plugins: [workers(import.meta.dirname)],
  test: {
    projects: [
      { extends: true, test: { name: "quick", include: ALL, exclude: SLOW } },
      { extends: true, test: { name: "slow", include: SLOW } },
    ],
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
