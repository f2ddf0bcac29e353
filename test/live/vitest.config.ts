import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { workers } from "../workers.ts";

const root = join(import.meta.dirname, "../..");

export default defineConfig({
  root,
  plugins: [workers(root)],
  test: {
    include: ["test/live/*.live.ts"],
    reporters: "verbose",
    // A model on a few cores reads slowly, and the first run downloads it.
    testTimeout: 45 * 60_000,
    hookTimeout: 60 * 60_000,
  },
});
