import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { foldTree } from "@troupe/protocol";
import { byMark, finish, perTurn, scratchDir, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { findSecrets } from "../../engine/src/run/secrets.ts";
import { batchScene } from "./batch-scene.ts";
import { fanOut, KEY, read, scene, shell, together, write } from "./scene.ts";

const TOKEN = "made-up-0123456789abcdef";

it.each([
  ...[
    "GITHUB_TOKEN",
    "GH_TOKEN_WORK",
    "PGPASSWORD",
    "MYSQL_PWD",
    "STRIPE_KEY",
    "SECRET_KEY_BASE",
    "npm_config__authToken",
    "SLACK_WEBHOOK_URL",
  ].map((name) => [name, TOKEN, TOKEN]),
  ["OTEL_EXPORTER_OTLP_HEADERS", `x-team=${TOKEN},accept=text/plain`, TOKEN],
  ["OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20dXNlcjpwYXNz%3D", "dXNlcjpwYXNz="],
  ["DATABASE_URL", `postgres://app:${TOKEN}@localhost/app`, TOKEN],
  ["DEPLOY_PRIVATE_KEY", `-----BEGIN-----\n${TOKEN}${TOKEN}\n-----END-----`, TOKEN + TOKEN],
])("masks the secret in %s, and leaves it to commands", (name, value, printed) => {
  const { masker, commandEnv } = findSecrets({ [name]: value }, {}, []);
  expect([masker.redact(printed), commandEnv]).toEqual([`[${name}]`, { [name]: value }]);
});

it.each([
  ["GITHUB_TOKEN", "too-short"],
  ["GOOGLE_APPLICATION_CREDENTIALS", process.execPath],
  ["PWD", "/a/folder/that/is/gone"],
  ...["SSH_AUTH_SOCK", "VAULT_TOKEN_FILE", "GIT_CONFIG_KEY_0", "TOKENIZERS_MODE", "GIT_ASKPASS", "MONKEY"].map(
    (name) => [name, TOKEN],
  ),
])("takes %s=%s for no secret", (name, value) => {
  expect(findSecrets({ [name]: value }, {}, []).masker.redact(value)).toBe(value);
});

it("shows and stores no part of a token, wherever the output is cut", async () => {
  const script = perTurn(
    shell('echo "$GITHUB_TOKEN" > used.txt; printf %.12s "$GITHUB_TOKEN"; sleep 0.1; echo "$GITHUB_TOKEN" | cut -c13-'),
    shell('for n in $(seq 2000); do printf %s "$GITHUB_TOKEN"; done'),
  );
  const s = await scene(script, { env: { GITHUB_TOKEN: TOKEN } });
  await s.run();
  expect([s.read("used.txt"), s.results(0)[0]]).toEqual([`${TOKEN}\n`, "Exit code 0.\n[GITHUB_TOKEN]"]);
  expect(JSON.stringify([s.events, s.results(1)])).not.toMatch(/made-up|9abcdef/);
});

it("gives the variables of Troupe's own .env to no command, unless the shell has them too", async () => {
  const home = scratchDir({ ".env": "SAVED=file\nBOTH=same\n" });
  const script = byMark({
    ROOT: perTurn(fanOut("CHILD", "IDLE")),
    IDLE: finish(),
    CHILD: perTurn(shell('echo "$SAVED$BOTH" > command.txt')),
  });
  const files = { ".troupe/config.json": JSON.stringify({ setup: 'echo "$SAVED$BOTH" > setup.txt' }) };
  const s = await scene(script, { files, env: { TROUPE_HOME: home, BOTH: "same" } });
  await s.run({ trust: true });
  expect([s.read("command.txt"), s.read("setup.txt")]).toEqual(["same\n", "same\n"]);
});

it("writes a mask that it has shown into no file, also in a later run that lacks the secret", async () => {
  const script = perTurn(
    together(read("old.env"), read("manual.md")),
    write("new.env", "T=[GITHUB_TOKEN]\n"),
    shell("echo 'T=[GITHUB_TOKEN]' > new.env"),
    write("manual.md", "You see [GITHUB_TOKEN] instead.\n"),
    write("code.js", "env[ANTHROPIC_API_KEY]\n"),
    finish(),
    write("new.env", "T=[GITHUB_TOKEN]\n"),
  );
  const files = { "old.env": `T=${TOKEN}\n`, "manual.md": "[GITHUB_TOKEN] [ANTHROPIC_API_KEY]\n" };
  const s = await scene(script, { files, env: { GITHUB_TOKEN: TOKEN, ANTHROPIC_API_KEY: KEY } });
  await s.run();
  delete s.env.GITHUB_TOKEN;
  const later = await s.open();
  await (await later.resume("t", { yes: true, message: "Again" })).result;
  await (await later.fork("t", { id: "f", at: 1, yes: true, message: "Again" })).result;

  expect([...foldTree("f", await later.history("f")).masks]).toEqual(["[GITHUB_TOKEN]"]);
  for (const turn of [1, 2, 6]) expect(s.results(turn)[0]).toContain("[GITHUB_TOKEN] is only a mask");
  expect([s.has("new.env"), s.read("manual.md"), s.has("code.js")]).toEqual([
    false,
    "You see [GITHUB_TOKEN] instead.\n",
    true,
  ]);
});

it("keeps the mask in a check's output out of the row's files, and the reports private", async () => {
  const script = perTurn(write("new.txt", "x\n"), finish(), write("new.env", "[GITHUB_TOKEN]"), finish());
  const s = await batchScene(script, { env: { GITHUB_TOKEN: TOKEN } });
  await s.batch([{ id: "one", prompt: "ROW-one", verify: "printenv GITHUB_TOKEN; false" }], { attempts: 2 });
  expect(s.results(2, "ROW-one")[0]).toContain("is only a mask");
  const out = join(s.folder, "out");
  const written = ["", ...readdirSync(out, { recursive: true })];
  expect(written).toEqual(expect.arrayContaining(["report.html", expect.stringMatching(/\.patch$/)]));
  expect(written.filter((path) => statSync(join(out, path)).mode & 0o077)).toEqual([]);
});

it("masks the patches in a batch's report, and leaves those that are to be applied exact", async () => {
  const s = await batchScene(perTurn(shell("printenv GITHUB_TOKEN > debug.txt")), { env: { GITHUB_TOKEN: TOKEN } });
  await s.batch(["one"]);
  let page = "";
  for await (const piece of await s.runtime.batches.reportPage("b")) page += piece;
  for (const report of [page, readFileSync(join(s.folder, "out/report.html"), "utf8")]) {
    expect([report.includes("[GITHUB_TOKEN]"), report.includes(TOKEN)]).toEqual([true, false]);
  }
  expect(Buffer.from(await s.runtime.batches.patch("b", "one")).includes(TOKEN)).toBe(true);
});

it("masks what is left of a token where a long line of a file is cut", async () => {
  const files = { "end.js": `${"x".repeat(1980)}${TOKEN}\n`, "manual.md": "Keys look like made-up-…\n" };
  const s = await scene(perTurn(together(read("end.js"), read("manual.md"))), { files, env: { GITHUB_TOKEN: TOKEN } });
  await s.run();
  expect(s.results(0)).toEqual([expect.stringContaining("x[GITHUB_TOKEN]…"), expect.stringContaining("made-up-…")]);
  const { redact } = findSecrets({ GITHUB_TOKEN: TOKEN }, {}, []).masker;
  expect(redact(`…${TOKEN.slice(3)} ${TOKEN.slice(0, -3)}\n[Cut]`)).toBe("…[GITHUB_TOKEN] [GITHUB_TOKEN]\n[Cut]");
});

it("shows no part of a token where a subtask's diff is cut", async () => {
  const script = byMark({
    KID: perTurn(shell('for n in $(seq 3000); do printf %s "$GITHUB_TOKEN"; done > debug.txt')),
    ROOT: perTurn(fanOut("KID"), use("review_task", { task_id: "t.1", decision: "diff" })),
  });
  const s = await scene(script, { env: { GITHUB_TOKEN: TOKEN } });
  await s.run();
  expect(s.results(1)[0]).toMatch(/\+(\[GITHUB_TOKEN\]){3000}\n/);
});

it("holds a subfolder, its copies and the paths beside it to the repository's rules", async () => {
  const looks = [
    read("k.pem"),
    use("search_files", { regex: "PRIVATE" }),
    use("codebase_search", { query: "PRIVATE" }),
    use("list_files", { recursive: true }),
  ];
  const script = byMark({
    ROOT: perTurn(
      together(...looks, read("../top.pem"), shell("cat ../top.pem")),
      fanOut("CHILD", "IDLE"),
      shell("echo x > ../.git/config"),
    ),
    IDLE: finish(),
    CHILD: perTurn(write("new.txt", "x\n"), read("keys/id.txt")),
  });
  const hidden = Object.fromEntries(
    ["top.pem", "pkg/k.pem", "pkg/keys/id.txt"].map((path) => [path, "PRIVATE-PART\n"]),
  );
  const s = await scene(script, { files: { ".rooignore": "*.pem\n/pkg/keys/\n", "pkg/open.txt": "x\n", ...hidden } });
  const summary = await s.run({ workspace: join(s.workspace, "pkg"), prompt: "ROOT @/k.pem" });

  expect(JSON.stringify(s.events)).not.toContain("PRIVATE-PART");
  const [file, , , listing, beside, command] = s.results(0);
  for (const result of [file, beside, command, s.results(1, "CHILD")[0]])
    expect(result).toContain("ignore rules cover");
  expect(listing).toBe("open.txt");
  expect(summary).toMatchObject({ status: "blocked", waiting: [{ tool: "execute_command" }] });
});

it("protects all of a workspace that lies in a protected folder", async () => {
  const s = await scene(perTurn(write("new.md", "x\n")), { files: { ".roo/rules/old.md": "x\n" } });
  expect(await s.run({ workspace: join(s.workspace, ".roo", "rules") })).toMatchObject({ status: "blocked" });
});
