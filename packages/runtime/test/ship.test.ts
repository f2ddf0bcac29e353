import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, finish, git, perTurn, startOrigin } from "@troupe/testkit";
import { expect, it } from "vitest";
import { UsageError } from "../src/index.ts";
import { fanOut, GIT, scene, shell, write } from "./scene.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join("");

async function shipScene(script, files = {}) {
  const origin = startOrigin();
  const s = await scene(script, { files: { "long.txt": LINES, ".gitignore": ".env\n", ...files }, env: origin.env });
  origin.addTo(s.workspace);
  const ask = (...args) => git(s.workspace, ...args);
  return {
    ...{ ...s, origin, git: ask },
    ship: (options = {}, id = "t") => s.runtime.ship(id, { branch: "fix", ...options }),
    /** Each commit's subject and files, oldest first. */
    log: (branch = "fix") => ask("log", "--reverse", "--format=%s", "--name-only", `main..${branch}`).match(/.+/g),
    userState: () => [ask("status", "--porcelain", "--branch"), ask("rev-parse", "HEAD"), ask("stash", "list")],
  };
}

it("rebuilds the commits of children without the user's work or ignored files", async () => {
  const commitAll = (message) => `git add -A; git add -f .env; ${GIT} commit -qm '${message}'`;
  const s = await shipScene(
    byMark({
      ONE: perTurn(shell(`sed -i 's/line 18/one/' long.txt; echo KEY > .env; ${commitAll("Own")}; touch rest.txt`)),
      TWO: perTurn(shell(`touch two.txt .keep; git add two.txt; ${GIT} commit -qm Two; rm .keep`)),
      ROOT: perTurn(fanOut("ONE", "TWO"), write(".env", "SECRET\n"), finish("Mend it all. More words follow.")),
    }),
  );
  s.write("long.txt", LINES.replace("line 1\n", "MINE\n"));
  s.write("draft.txt", "MINE\n");
  await s.run();
  const before = s.userState();
  expect(await s.ship()).toMatchObject({ commit: s.git("rev-parse", "fix").trim(), url: null, ignored: [".env"] });
  expect(s.log().join(" ")).toMatch(/^(Own long.txt Two two.txt|Two two.txt Own long.txt) Mend it all rest.txt$/);
  expect(s.git("log", "-p", "main..fix")).not.toMatch(/MINE|KEY|SECRET/);
  expect(s.git("log", "--format=%an %cn", "main..fix")).toBe("Ada Ada\n".repeat(3));
  await s.ship({ branch: "two" }, "t.2");
  expect(s.log("two")).toEqual(["Two", "two.txt"]);
  expect(s.userState()).toEqual(before);
  s.git("fsck", "--connectivity-only");
});

it("names the files whose changes depend on uncommitted work, whatever merge driver they have", async () => {
  const s = await shipScene(perTurn(shell("echo more | tee -a a.txt draft.txt b.txt")), {
    ".gitattributes": "* merge=union\n",
  });
  s.write("a.txt", "MINE\n");
  s.write("draft.txt", "MINE\n");
  await s.run();
  await expect(s.ship()).rejects.toMatchObject({ name: "ShipConflictError", paths: ["a.txt", "draft.txt"] });
  expect(s.git("branch", "--list", "fix")).toBe("");
});

it("adds only what is new, and never moves a branch that is someone else's or checked out", async () => {
  const s = await shipScene(perTurn(write("a.txt", "1\n"), finish("First"), write("a.txt", "2\n"), finish("Second")));
  await s.run();
  const first = await s.ship();
  await s.resume({ message: "Again." });
  s.git("worktree", "add", "--quiet", join(s.origin.bin, "tree"), "fix");
  await expect(s.ship()).rejects.toThrow(/checked out/);
  s.git("worktree", "remove", join(s.origin.bin, "tree"));
  const second = await s.ship();
  await s.runtime.restore("t");
  expect(await s.ship()).toEqual(second);
  expect(s.log()).toEqual(["First", "a.txt", "Second", "a.txt"]);

  s.git("branch", "-D", "fix");
  s.git("branch", "fix", first.commit);
  await expect(s.ship()).rejects.toThrow(/did not make it/);
});

it("commits from a subfolder, through the user's filters and with their signature", async () => {
  const s = await shipScene(
    perTurn(shell(`echo quiet > own.up; git add -A; ${GIT} commit -qm Own; printf 'x\\r\\n' > n.txt`)),
    {
      ".gitattributes": "*.up filter=upper\n*.txt text\n",
      "app/kept.txt": "kept\n",
    },
  );
  const signer = join(s.origin.bin, "sign");
  const signature = "-----BEGIN PGP SIGNATURE-----\\nADA\\n-----END PGP SIGNATURE-----\\n";
  const script = `#!/bin/sh\ncat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '${signature}'\n`;
  writeFileSync(signer, script, { mode: 0o755 });
  s.git("config", "filter.upper.clean", "tr a-z A-Z");
  await s.run({ workspace: join(s.workspace, "app"), branch: "plain" });
  s.git("config", "gpg.program", signer);
  s.git("config", "commit.gpgSign", "true");
  await s.ship();
  expect(s.log().filter((_, n) => n !== 2)).toEqual(["Own", "app/own.up", "app/n.txt"]);
  expect(s.git("show", "fix:app/own.up", "fix:app/n.txt")).toBe("QUIET\nx\n");
  expect(s.git("cat-file", "commit", "fix~")).toContain("ADA");
});

it("works in a copy of HEAD, and a resume finishes a push that failed without asking the model", async () => {
  const result = "--force $(touch owned) `x`\n\nMore.";
  const s = await shipScene(perTurn(shell("cat a.txt b.txt *.md > seen.txt; true"), finish(result)));
  s.write("a.txt", "MINE\n");
  s.write("draft.md", "MINE\n");
  rmSync(join(s.workspace, "b.txt"));
  const hook = join(s.origin.path, "hooks", "pre-receive");
  mkdirSync(join(hook, ".."), { recursive: true });
  writeFileSync(hook, "#!/bin/sh\necho NOT-TODAY; exit 1\n", { mode: 0o755 });
  const before = s.userState();
  const failed = await s.run({ branch: "fix", pr: true });
  expect(failed).toMatchObject({ status: "failed", error: expect.stringContaining("NOT-TODAY") });

  rmSync(hook);
  const { shipped } = await s.resume();
  expect(shipped.url).toBe("https://example.com/pull/fix");
  expect(await s.ship({ pr: true })).toMatchObject(shipped);
  expect(s.model.requests).toHaveLength(2);
  expect(git(s.origin.path, "show", "fix:seen.txt")).toBe("AAA\nBBB\n");
  expect(s.log()).toEqual(["--force $(touch owned) x", "seen.txt"]);
  const args = expect.arrayContaining(["--base", "main", "--force $(touch owned) x"]);
  expect(s.origin.pullRequests()).toEqual([{ branch: "fix", args, body: result }]);
  expect(s.userState()).toEqual(before);
  expect(JSON.stringify(await s.runtime.history("t"))).toContain('"tags":["shipping"]');
});

it("finds what would keep work from its branch before it asks a model", async () => {
  const s = await shipScene(perTurn());
  const refuses = async (options, why) => {
    const error = await s.start(options).catch((error) => error);
    expect([error instanceof UsageError, error.message]).toEqual([true, expect.stringMatching(why)]);
  };
  s.git("push", "--quiet", "origin", "main:develop");
  await refuses({ branch: "a b" }, /not a valid name/);
  await refuses({ branch: "main" }, /did not make it/);
  await refuses({ branch: "main/a" }, /both a branch main and/);
  await refuses({ branch: "develop", push: true }, /origin already has/);
  await refuses({ pr: true }, /needs --branch/);
  writeFileSync(join(s.origin.bin, "gh"), "#!/bin/sh\necho Log in first. >&2; exit 4\n");
  await refuses({ branch: "fix", pr: true }, /needs GitHub's gh.*Log in first/);
  s.git("remote", "remove", "origin");
  await refuses({ branch: "fix", push: true }, /no remote named origin/);
  s.git("config", "user.name", "");
  await refuses({ branch: "fix" }, /no identity/);
  expect([s.model.requests, await s.runtime.list()]).toEqual([[], []]);
});

it("publishes no commit of the user's that origin lacks", async () => {
  const s = await shipScene(perTurn(write("a.txt", "task\n")));
  s.git("commit", "--quiet", "--allow-empty", "-m", "Not for others");
  await expect(s.start({ branch: "fix", push: true })).rejects.toThrow(/origin lacks.*Not for others/);
  await s.run({ branch: "fix" });
  // What counts is where the branch started, and not where the user is now.
  s.git("switch", "--quiet", "--detach", "HEAD~");
  await expect(s.resume({ push: true })).rejects.toThrow(/origin lacks/);
  expect(git(s.origin.path, "log", "--all", "--format=%s")).not.toContain("Not for others");

  // By its path, so that this clone has no record of it.
  s.git("push", "--quiet", s.origin.path, "main");
  expect((await s.resume({ push: true })).shipped).toMatchObject({ pushed: true });
});

it("pushes no secret that a command wrote, unless origin has it already", async () => {
  const origin = startOrigin();
  const env = { ...origin.env, DEPLOY_TOKEN: "made-up-0123456789", DB_PASSWORD: "only-for-the-tests" };
  const script = byMark({
    ROOT: perTurn(shell("printenv DEPLOY_TOKEN > debug.txt")),
    OTHER: perTurn(shell("cp compose.yaml ci.yaml")),
  });
  const s = await scene(script, { files: { "compose.yaml": "password: only-for-the-tests\n" }, env });
  origin.addTo(s.workspace);
  expect((await s.run({ branch: "leak", push: true })).error).toMatch(/value of DEPLOY_TOKEN, in debug.txt/);
  await s.run({ id: "u", prompt: "OTHER", branch: "fine", push: true });
  expect(git(origin.path, "branch", "--format=%(refname:short)")).toBe("fine\nmain\n");
});
