// What the benchmarks share: a scratch folder, the scripted model, and clients in processes of their own.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { compile } from "../../scripts/lib/compile.mjs";
import { root } from "../../scripts/lib/repo.mjs";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "troupe-bench-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
writeFileSync(join(scratch, "package.json"), '{ "type": "module" }');

/** These cannot be inlined, and are found through a link to the checkout's own. */
const NOT_INLINED = ["libsql", "@vscode/ripgrep", "jiti", "https-proxy-agent", "web-tree-sitter"];
symlinkSync(join(root, "node_modules"), join(scratch, "node_modules"));

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Compiles a program that imports the project's sources, and gives its path. */
export async function bundle(name, source) {
  const entry = join(scratch, `${name}.source.js`);
  writeFileSync(entry, source);
  const { entries, chunks } = await compile({ root, entries: { [name]: entry }, external: NOT_INLINED });
  for (const file of [...entries, ...chunks]) writeFileSync(join(scratch, file.name), file.contents);
  return join(scratch, `${name}.js`);
}

const testkit = JSON.stringify(join(root, "packages/testkit/src/model/index.ts"));
const { startModel: listen } = await import(await bundle("model", `export { startModel } from ${testkit};`));

/** The tests' scripted model, which here forgets each request. */
export async function startModel(script) {
  const model = await listen((request) => {
    model.requests.length = 0;
    return script(request);
  });
  return model;
}

export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, "folder-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export const GIT_SETTINGS = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];

export function repositoryWith(files) {
  const cwd = folderWith(files);
  for (const args of [["init"], ["add", "."], ["commit", "--allow-empty", "-m", "Start"]]) {
    execFileSync("git", [...GIT_SETTINGS, ...args], { cwd, stdio: "ignore" });
  }
  return cwd;
}

/** Runs the parts that the command line names, or all. */
export async function runParts(parts) {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[name]();
}

/** Runs a program with a clean environment. It gets `input` and prints its figures, both as JSON. */
export async function measure(program, input, home = folderWith()) {
  const env = { PATH: process.env.PATH, HOME: home, TROUPE_HOME: join(home, "state"), OPENAI_API_KEY: "dummy" };
  const flags = ["--expose-gc", ...process.execArgv];
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, program, JSON.stringify(input)], { env });
  return JSON.parse(stdout);
}
