// Runs the shell blocks of each guide as a reader would type them, with a scripted model in place of a real one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { byMark, call, describeWithRedis, finish, git, perTurn, scratchDir, startRedis, use } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { BIN, stage } from "../apps/cli/test/harness.ts";
import { root } from "../scripts/lib/repo.mjs";

const MODULES = ["money", "total", "shipping"];
const edit = (name, old_string, new_string) => use("edit", { file_path: `src/${name}.mjs`, old_string, new_string });
const comment = (name, text = "Documented.") => edit(name, "export const", `/** ${text} */\nexport const`);
const mend = edit("money", "cents % 100}", 'String(cents % 100).padStart(2, "0")}');
const forEachModule = (entryOf) => Object.fromEntries(MODULES.map(entryOf));

const script = byMark({
  "Fix the": perTurn(mend, finish(), comment("money"), finish()),
  "each of the three": perTurn(
    {
      calls: MODULES.map((name) =>
        call("new_task", { mode: "code", message: `Add a JSDoc comment to src/${name}.mjs.` }),
      ),
    },
    finish("Document the modules."),
  ),
  ...forEachModule((name) => [
    `comment to src/${name}`,
    perTurn(comment(name), finish(), edit(name, "Documented.", "In cents."), finish()),
  ]),
  ...forEachModule((name) => [
    `node:test for src/${name}`,
    perTurn(use("write_to_file", { path: `src/${name}.test.mjs`, content: `import "./${name}.mjs";\n` }), finish()),
  ]),
});

/** A comment above a block says what a reader does with it, if that is not to type it into a shell. */
function commandsOf(page) {
  const blocks = readFileSync(join(root, page), "utf8").matchAll(/(?:^<!-- (.*) -->\n\n)?^```(\w+)\n([\s\S]*?)^```/gm);
  return [...blocks].flatMap(([, note = "", language, text]) => {
    const file = note.split(" ").at(-1);
    if (note.startsWith("saved as")) return `cat > ${file} <<'END'\n${text}END`;
    if (note.startsWith("inserted"))
      return `{ sed '$d' ${file}; cat <<'END'; tail -n 1 ${file}; } > new\n${text}END\nmv new ${file}`;
    if (note || language !== "sh") return [];
    return text.replace(/# exits with (\d+)$/gm, "&& exit 99 || test $? = $1");
  });
}

async function follow(page, env = {}) {
  const s = await stage(script);
  const bin = scratchDir({ config: "[user]\nname = Reader\nemail = reader@example.invalid\n" });
  symlinkSync(BIN, join(bin, "troupe"));
  const [practiceProject] = commandsOf("docs/getting-started.md");
  const commands = [practiceProject, ...commandsOf(page).filter((block) => block !== practiceProject)];
  const shell = spawn("bash", ["-ec", ["exec 2>&1", ...commands].join("\n")], {
    cwd: root,
    env: { ...s.env, ...env, PATH: `${bin}:${s.env.PATH}`, GIT_CONFIG_GLOBAL: join(bin, "config") },
    stdio: ["ignore", "pipe", "inherit"],
    detached: true,
  });
  onTestFinished(() => void (shell.stdout.readable && process.kill(-shell.pid, "SIGKILL")));
  const printed = shell.stdout.setEncoding("utf8").toArray();
  const [code] = await once(shell, "exit");
  if (code !== 0 && env.TROUPE_REDIS_URL) process.kill(-shell.pid, "SIGKILL");
  const output = (await printed).join("");
  expect(code, output).toBe(0);
  const shop = join(s.env.HOME, "shop");
  return {
    output,
    model: s.model,
    git: (...args) => git(shop, ...args),
    read: (path) => readFileSync(join(shop, path), "utf8"),
  };
}

it("the README: documents each module, and then mends the test", async () => {
  const s = await follow("README.md");
  expect(s.output).toContain("The tests pass.");
  expect(s.git("grep", "--count", "Documented").match(/.+/g)).toHaveLength(3);
});

it("getting started: mends the test, follows up, and undoes both", async () => {
  const s = await follow("docs/getting-started.md");
  expect(s.output).toMatch(/^\+.*padStart[\s\S]*Documented/m);
  expect(s.git("status", "--porcelain")).toBe("");
});

it("parallel work: ships the accepted and the reworked part, and not the discarded one", async () => {
  const s = await follow("docs/guides/parallel-work.md");
  expect(s.git("diff", "--name-only", "HEAD", "docs/comments")).toBe("src/money.mjs\nsrc/total.mjs\n");
  expect(s.read("src/total.mjs")).toContain("In cents.");
});

it("workflows: runs only the new agent after the edit", async () => {
  const s = await follow("docs/guides/workflows.md");
  expect(s.model.requests.filter(({ turn }) => turn === 0)).toHaveLength(3);
  expect(s.read("src/money.mjs")).toContain("padStart");
  expect(s.output).toMatch(/^add-tests +.*Test every module/m);
});

it("watching: follows a detached task to its end, and exports it", async () => {
  const s = await follow("docs/guides/watching.md");
  expect(s.output.match(/"task.ended"/g)).toHaveLength(4);
  expect(s.read("run.md")).toContain("Document the modules.");
});

describeWithRedis("batches", () => {
  it("runs on a worker, and keeps the one row that was applied and not undone", async () => {
    const s = await follow("docs/guides/batches.md", { TROUPE_REDIS_URL: (await startRedis()).url });
    expect(s.git("status", "--porcelain")).toBe(" M src/shipping.mjs\n");
  });
});
