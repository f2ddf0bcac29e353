// What a project is built and tested with, by the files at its top. It spares a model a wrong guess.
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { pathMatcher } from "@troupe/workspace";
import * as z from "zod";

const MAX_MANIFEST_BYTES = 1_000_000;

/** The files at the project's top, less those that the model may not see. */
interface Top {
  has(name: string): Promise<boolean>;
  read(name: string): Promise<string | undefined>;
}

interface Toolchain {
  name: string;
  /** Left out where nothing in the project shows it. */
  test?: string | false;
}

/** One line for each toolchain, such as `Node.js with pnpm (tests: pnpm test)`. No text of the project's is in it. */
export async function findToolchains(root: string, ignore: string): Promise<string[]> {
  const isIgnored = pathMatcher(ignore);
  const statOf = async (name: string) => (isIgnored(name) ? undefined : stat(join(root, name)).catch(() => undefined));
  const top: Top = {
    has: async (name) => (await statOf(name)) !== undefined,
    async read(name) {
      const found = await statOf(name);
      if (!found?.isFile() || found.size > MAX_MANIFEST_BYTES) return undefined;
      return readFile(join(root, name)).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => undefined,
      );
    },
  };
  const found = await Promise.all([node, python, gradle, maven, ruby, make, ...BY_ONE_FILE].map((find) => find(top)));
  return found.flatMap((one) => (one ? one.name + (one.test ? ` (tests: ${one.test})` : "") : []));
}

type Finder = (top: Top) => Promise<Toolchain | undefined>;

/** The value for the first of these files that is there. */
async function byFile<Value>({ has }: Top, values: Record<string, Value>): Promise<Value | undefined> {
  for (const [name, value] of Object.entries(values)) if (await has(name)) return value;
  return undefined;
}

const BY_ONE_FILE = Object.entries<Toolchain>({
  "Cargo.toml": { name: "Rust", test: "cargo test" },
  "go.mod": { name: "Go", test: "go test ./..." },
  "deno.json": { name: "Deno", test: "deno test" },
  "mix.exs": { name: "Elixir", test: "mix test" },
  "Package.swift": { name: "Swift", test: "swift test" },
  "composer.json": { name: "PHP with Composer" },
  "CMakeLists.txt": { name: "CMake" },
}).map(
  ([file, toolchain]): Finder =>
    (top) =>
      byFile(top, { [file]: toolchain }),
);

const PackageJson = z.object({
  packageManager: z.string().optional().catch(undefined),
  scripts: z.object({ test: z.string() }).optional().catch(undefined),
});

function parsePackage(text: string): z.infer<typeof PackageJson> {
  try {
    return PackageJson.parse(JSON.parse(text));
  } catch {
    // A broken manifest still shows the toolchain.
    return {};
  }
}

const node: Finder = async (top) => {
  const text = await top.read("package.json");
  if (text === undefined) return undefined;
  const { packageManager = "", scripts } = parsePackage(text);
  const manager =
    /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ??
    (await byFile(top, { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" })) ??
    "npm";
  // `npm init` writes a test script that only fails, and `bun test` is Bun's own runner in place of the script.
  const hasTests = scripts !== undefined && !scripts.test.includes("no test specified");
  return {
    name: `Node.js with ${manager}`,
    test: hasTests && (manager === "bun" ? "bun run test" : `${manager} test`),
  };
};

const PYTHON_MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"];

const python: Finder = async (top) => {
  const manifests = await Promise.all(PYTHON_MANIFESTS.map(top.read));
  if (manifests.every((text) => text === undefined)) return undefined;
  const others = await Promise.all(["tox.ini", "requirements-dev.txt"].map(top.read));
  const usesPytest =
    /pytest/.test([...manifests, ...others].join()) || (await byFile(top, { "pytest.ini": true, "conftest.py": true }));
  const test = usesPytest ? "-m pytest" : (await top.has("manage.py")) && "manage.py test";
  const manager = await byFile(top, { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", Pipfile: "pipenv" });
  const interpreter = manager
    ? `${manager} run python`
    : (await top.has(".venv/bin/python"))
      ? ".venv/bin/python"
      : "python3";
  return { name: manager ? `Python with ${manager}` : "Python", test: test && `${interpreter} ${test}` };
};

const gradle: Finder = async (top) => {
  const program = await byFile(top, { gradlew: "./gradlew", "build.gradle": "gradle", "build.gradle.kts": "gradle" });
  return program ? { name: "Gradle", test: `${program} test` } : undefined;
};

const maven: Finder = async (top) => {
  const program = await byFile(top, { mvnw: "./mvnw", "pom.xml": "mvn" });
  return program ? { name: "Maven", test: `${program} test` } : undefined;
};

const ruby: Finder = async (top) => {
  if (!(await top.has("Gemfile"))) return undefined;
  const test = await byFile(top, { ".rspec": "bundle exec rspec", "bin/rails": "bin/rails test" });
  return { name: "Ruby with Bundler", test };
};

const make: Finder = async ({ read }) => {
  const text = await read("Makefile");
  if (text === undefined) return undefined;
  const target = ["test", "check"].find((name) => new RegExp(`^${name} *:(?!=)`, "m").test(text));
  return { name: "Make", test: target && `make ${target}` };
};
