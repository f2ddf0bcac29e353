import { scratchDir } from "@troupe/testkit";
import { expect, test } from "vitest";
import { findToolchains } from "../src/index.ts";

const manifest = (fields = {}) => JSON.stringify({ scripts: { test: "vitest" }, ...fields });

test.each([
  [{ "README.md": "" }, ""],
  [{ "package.json": manifest() }, "Node.js with npm (tests: npm test)"],
  [{ "package.json": `\uFEFF${manifest()}`, "pnpm-lock.yaml": "" }, "Node.js with pnpm (tests: pnpm test)"],
  [{ "package.json": manifest({ packageManager: "yarn@4.1.0" }) }, "Node.js with yarn (tests: yarn test)"],
  [
    { "package.json": manifest({ packageManager: "rm -r .@1" }), "bun.lock": "" },
    "Node.js with bun (tests: bun run test)",
  ],
  [{ "package.json": manifest({ scripts: { test: 'echo "Error: no test specified"' } }) }, "Node.js with npm"],
  [{ "package.json": "{ broken" }, "Node.js with npm"],
  [{ "package.json/x": "" }, ""],
  [{ "pyproject.toml": "[tool.pytest]", "uv.lock": "" }, "Python with uv (tests: uv run python -m pytest)"],
  [{ "setup.py": "", "conftest.py": "", ".venv/bin/python": "" }, "Python (tests: .venv/bin/python -m pytest)"],
  [{ "requirements.txt": "django", "manage.py": "" }, "Python (tests: python3 manage.py test)"],
  [{ "requirements.txt": "numpy" }, "Python"],
  [{ "build.gradle.kts": "", gradlew: "" }, "Gradle (tests: ./gradlew test)"],
  [{ "pom.xml": "" }, "Maven (tests: mvn test)"],
  [{ Gemfile: "", ".rspec": "" }, "Ruby with Bundler (tests: bundle exec rspec)"],
  [{ "go.mod": "", Makefile: "test := x\r\ncheck: all\r\n" }, "Make (tests: make check); Go (tests: go test ./...)"],
])("the files %j show the toolchain %j", async (files, toolchains) => {
  expect((await findToolchains(scratchDir(files), "")).join("; ")).toBe(toolchains);
});

test("an ignored manifest is not read", async () => {
  expect(await findToolchains(scratchDir({ "package.json": manifest() }), "*.json")).toEqual([]);
});
