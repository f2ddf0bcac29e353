// Runs before every test file, so that no test can spend a developer's key, read their state or change their repository.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const FOREIGN = [
  /^(TROUPE|GIT|ANTHROPIC|OPENAI|AWS|AZURE|GOOGLE|GCLOUD|CLOUD_ML|OLLAMA|OTEL|XDG)_/,
  /(_KEY|_TOKEN|_SECRET|_BASE_URL|_API_BASE|_PROXY)$/i,
  // Expected output is plain.
  /^FORCE_COLOR$/,
];

for (const name of Object.keys(process.env)) {
  if (FOREIGN.some((pattern) => pattern.test(name))) delete process.env[name];
}

// Rust's toolchains are all that the tests need of the developer's home folder.
process.env.RUSTUP_HOME ??= join(homedir(), ".rustup");

// Troupe falls back on this folder, and would run the hooks and load the skills that it found in a real one.
const home = realpathSync(mkdtempSync(join(tmpdir(), "troupe-home-")));
process.env.HOME = process.env.USERPROFILE = home;
afterAll(() => rmSync(home, { recursive: true, force: true }));
