// Started when Troupe dies while it renames files into a folder, so that the change is not left half made.
import { rmSync } from "node:fs";
import { finishCommit } from "./commit.ts";

const [folder, staging] = process.argv.slice(2) as [string, string];
try {
  finishCommit(folder, staging);
} finally {
  rmSync(staging, { recursive: true, force: true });
}
