import { spawnSync } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Policy } from "@troupe/protocol";
import { cleanEnv, scratchDir, seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, test } from "vitest";
import { rig } from "./rig.ts";

const ALLOW = { allow: [], allowCommands: ["echo", "cat", "git log"] };
const DENY = { denyCommands: ["touch", "git push"] };

const decide = (command: string, policy: Partial<Policy>) => rig().verdict("execute_command", { command }, { policy });

test.each([
  "echo a 2>&1",
  "echo a >&2 2>/dev/null",
  'echo "one\ntouch m"',
  "echo '$(touch m)' \\$x \\; é # touch m",
  "echo a | cat && git log --oneline HEAD~3 -- '*.ts'; 'echo' \"$(cat a.txt)\" `echo b`",
  "echo a \\\n  b\necho c\n",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  "echo $((2*3)) ${v:-d} ${#v} $? $HOME/x",
  "cat < a.txt",
  "cat <<'E' | cat\n$(touch m)\nE",
  "cat <<E\nin $PWD\nE\necho b",
  "echo \"$(cat <<'EOF'\nFix it\n\nBecause `x` (and y) isn't right.\nEOF\n)\"",
  "for f in *.txt; do cat $f; done",
])("allow rules cover %j", async (command) => {
  expect(await decide(command, ALLOW)).toBe("runs");
});

/** Each of these makes a file `m`. The later ones are misread by the grammar. */
const TOUCHES = [
  "echo a && touch m",
  "echo a; touch m",
  "echo a\ntouch m",
  "echo a & touch m",
  "echo $(touch m)",
  'echo "`touch m`"',
  "cat <(touch m)",
  "cat <<< $(touch m)",
  "cat <<E && touch m\na\nE",
  "cat <<E\n$(touch m)\nE",
  "echo a; 2>/dev/null touch m",
  "echo a; A=1 2>&1 >/dev/null touch m >/dev/null",
  "echo a; <<E touch m\nE",
  "if echo a; then (t'ou'ch m); fi",
  "cat <<E\n $(touch m)\nE",
  "cat <<E\n`touch m`\nE",
  "cat <<E\nE\\\n\ntouch m\nE",
  "echo a\n\\touch m",
  "echo a\n\\\ntouch m",
  "echo a\r#;touch m",
  "echo \\ #;touch m",
  "echo `echo a` `touch m`",
  "echo `echo \\`touch m\\``",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  "echo ${v:-`touch m`}",
  "echo a | cat | cat\ntouch m\necho b >/dev/null",
  "tou\\\nch m",
  "echo \"<<'E' \"\ntouch m\nE",
  "echo a # <<'E'\ntouch m\nE",
  "echo \\<<'E'\ntouch m\nE",
  "cat <<'E' \"\n$(touch m)\nE\n\"\nE",
  "cat <<'E' $(\ntouch m\nE\n)\nE",
  "cat <<'E' \\\n; touch m\nE",
  "cat <<A\n$(cat <<'E'\nA\ntouch m\nE\n)\nA",
  "echo `cat <<'E'\n`; touch m; `\nE\n`",
  "echo $(cat <<'E'\nE); touch m; (:\nE\n)",
  "cat <<'E'x\nEx\ntouch m\nE",
  "cat <<-'E'\n\tE\ntouch m\nE",
];

test.each(TOUCHES)("%j passes neither allow rules nor deny rules", async (command) => {
  expect(await decide(command, ALLOW)).toBe("asks");
  expect(await decide(command, DENY)).toMatch(/asks|denied/);
});

test.each([
  "echoes",
  "./echo a",
  "git logs",
  "git $x",
  "echo z > a.txt",
  "echo z >& a.txt",
  "{ echo z; } >> a.txt",
  "> a.txt",
  "echo 2>&1$'x'",
  "cat < ../x",
  "PATH=. echo a",
  "export A=1",
  "for PATH in .; do cat; done",
  "echo() { cat; }",
  "echo $((x))",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  ...["echo ${x@P}", "echo ${!x}", "echo ${x:=1}"],
  "echo 'open",
  `echo ${"$(echo ".repeat(2000)}${")".repeat(2000)}`,
])("allow rules leave it to a person (%#)", async (command) => {
  expect(await decide(command, ALLOW)).toBe("asks");
});

test.each([
  ["echo a; touch m", "denied"],
  ["A=1 /usr/bin/TOUCH m", "denied"],
  ["git >/dev/null push", "denied"],
  ["time env A=1 nice -n 5 touch m", "denied"],
  ["find . -exec touch {} +", "denied"],
  ["bash -c 'echo a; eval \"touch m\"'", "denied"],
  ["$x m", "asks"],
  ["git -C . push", "asks"],
  ["echo touch m | sh", "asks"],
  ['sh -c "$x"', "asks"],
  ['echo "one\ntouch m" > out', "runs"],
  ["git stash push; git --version; touched", "runs"],
  ["A=1 npm test -- $x; [ -f a ] && echo $((i + 1)); export B=$PWD", "runs"],
  ["ls | xargs -I{} wc {} $x; bash build.sh", "runs"],
])("with every group allowed and deny rules, %j is %s", async (command, expected) => {
  expect(await decide(command, DENY)).toBe(expected);
});

const EVERYDAY = { allow: [], allowCommands: ["git commit", "python3", "make", "tail", "bash"] };
const UNRELATED = { denyCommands: ["git push", "rm -rf"] };

test.each([
  'git commit -m "$(cat <<\'END\'\nMend `x`; it\'s "done" (at last) $(touch m)\n\nENDPOINT moved\nEND\n)"',
  "cat <<'END' | git commit -F -\nMend it\nEND",
  "python3 - <<'END'\nprint(1 << 2)\nEND",
  "python3 - <<END\nprint(1)\nEND",
  'python3 -u - a <<"END" 2>&1 | tail -3\nprint(1)\nEND\nmake',
  "python3 - 2>&1 <<\\END; make\nprint(1)\nEND\n",
  "python3 - <<-'THE END' && make\n\tprint(1)\n\tTHE END",
  "bash <<'END'\nmake\nEND",
  "cd web && make",
  "cd web && make 2>&1 && cd ../api && make | tail",
  "(cd web; make); cd 'api/' && CI=true python3 - <<'END'\nEND",
  "CI=true NO_COLOR=1 TZ='Asia/Tokyo' make",
  "env CI=1 make",
  "export CI=true && make",
])("%j needs no rule but its program's, whatever else is denied", async (command) => {
  expect(await decide(command, { ...EVERYDAY, ...UNRELATED })).toBe("runs");
  expect(await decide(command, UNRELATED)).toBe("runs");
});

test.each([
  'git commit -m "$(cat a.txt)"',
  "git commit -m \"$(cat <<'END' a.txt\nEND\n)\"",
  "git commit -m \"$(cat <<'END' < a.txt\nEND\n)\"",
  'git commit -m "$(cat <<END\n$(touch m)\nEND\n)"',
  "cat <<'END' > m\nEND",
  ...["cd", "cd -", "cd ..", "cd /", "cd ~", "cd $x", "cd out", "cd out/..", "cd -P web", "cd hidden"].map(
    (cd) => `${cd} && make`,
  ),
  "cd web; cd ..; make",
  "cd web || cd .. && make",
  "cd web && make \\&& cd .. && make",
  "! cd web && cd .. && make",
  "cd web | make && cd .. && make",
  "cd web && cd up && cd .. && make",
  "cd web && for i in 1 2; do cd ..; done && make",
  "cd web && make < leak",
  "CDPATH=/ cd etc && make",
  ...["PATH=.", "LD_PRELOAD=x", "CI=$x", "CI=$(touch m)", "PAGER=sh", "NODE_ENV=production"].flatMap((variable) => [
    `CI=1 ${variable} make`,
    `env CI=1 ${variable} make`,
    `export CI=1 ${variable}; make`,
  ]),
  "env CI=1 touch m",
  "env CI=1 -C / make",
  "export CI=1 PATH; make",
])("%j goes beyond the everyday spellings", async (command) => {
  const { verdict, root } = rig({ "web/x": "", "hidden/x": "" }, { policy: { ...EVERYDAY, ignore: "hidden/" } });
  for (const [link, target] of Object.entries({ out: scratchDir(), "web/up": "..", "web/leak": "../../x" })) {
    symlinkSync(target, join(root, link));
  }
  expect(await verdict("execute_command", { command })).toBe("asks");
});

test.each([
  ["A=1 make", "cd web && CI=1 A=1 make -j2", ["make", "A=2 make", "A=1 B=1 make"]],
  ["export A=1", "export A=1", ["export A=1 B=1", "export A=2"]],
  ['git commit -m "a b"', "git commit -m 'a b' -q", ["git commit -m a b"]],
  ['ls *.ts "$x"', 'ls *.ts "$x" -l', ["ls *.ts $x", "ls *.js"]],
  ["make > log.txt", "make > log.txt", ["make", "make > log.txt; make"]],
  ["cd .. && make", " cd .. && make\n", ["make", "cd .."]],
  ["[ -f x ] && rm y", "[ -f x ] && rm y", ["rm y"]],
  ["$PYTHON -m pytest", "$PYTHON -m pytest", ["$PYTHON -m pip"]],
])("the rule %j allows what it spells out, and no more", async (rule, spelled, others) => {
  const policy = { allow: [], allowCommands: [rule] };
  expect(await decide(spelled, { ...policy, denyCommands: ["curl", "npm publish"] })).toBe("runs");
  for (const other of others) expect(await decide(other, policy), other).toBe("asks");
});

test.each([
  ["CI=1 git push", "denied"],
  ["bash <<'END'\ngit push\nEND", "denied"],
  ["git -C web push", "asks"],
  ["cd web && cat key", "denied"],
  ["make > AGENTS.md", "asks"],
])("deny rules and path rules still hold for %j when a rule spells it out", async (command, expected) => {
  const policy = { allow: [], allowCommands: [command], ignore: "/web/key", ...UNRELATED };
  expect(await rig({ "web/key": "" }).verdict("execute_command", { command }, { policy })).toBe(expected);
});

test.each([
  ["apply_patch <<'END'\n*** Begin Patch\n*** End Patch\nEND", true],
  ["cd web && applypatch '*** Begin Patch'", true],
  ["bash -lc \"apply_patch '*** Begin Patch'\"", true],
  ["ls | xargs grep apply_patch", false],
  ["cat <<'END'\napply_patch\n*** Begin Patch\nEND", false],
])("%j is pointed to the tool, before anyone is asked: %s", async (command, isPointed) => {
  const { host, call } = rig();
  const plan = await host.plan(call("execute_command", { command }, { policy: { allow: [] } }));
  expect(plan.step === "refuse" && plan.outcome.text.includes("apply_patch tool")).toBe(isPointed);
});

test("a deny rule beats an allow rule, and * allows the rest", async () => {
  const policy = { allow: [], allowCommands: ["*", "git push origin"], ...DENY };
  expect([await decide("git push origin", policy), await decide("ls > x", policy)]).toEqual(["denied", "runs"]);
});

test("an allowed command may write to the scratch folder", async () => {
  const { verdict, host } = rig({}, { policy: ALLOW });
  expect(await verdict("execute_command", { command: `echo a > ${host.scratchDir("t")}/x` })).toBe("runs");
});

const PIECES = [
  ...[
    "echo a",
    "echo",
    "cat",
    "touch m",
    "touch m",
    "touch m",
    "a",
    "E",
    " ",
    " ",
    " ",
    "\t",
    "\n",
    "\n",
    "\r",
    "\\",
    "\\\n",
  ],
  ...[
    ";",
    "&&",
    "|",
    "&",
    "#",
    "'",
    '"',
    "`",
    "$",
    "$'",
    "=",
    "!",
    "<",
    "2>&1",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<<E",
    "<<'E'",
    " - ",
    "\nE\n",
  ],
];
const ENCLOSURES = [
  "'%'",
  '"%"',
  "`%`",
  "$(%)",
  "(%)",
  "<(%)",
  "$((%))",
  "$'%'",
  " #%\n",
  " <<E\n%\nE\n",
  " <<'E'\n%\nE\n",
  " <<'E' %\ntouch m\nE\n",
  " \"$(cat <<'E'\n%\nE\n)\"",
  ...[":-", "#"].map((operator) => `\${v${operator}%}`),
];

test("bash itself confirms that what the rules let through does no more than they allow", async () => {
  const { verdict } = rig();
  const { text } = fc.letrec<{ text: string; part: string }>((tie) => ({
    text: fc.array(tie("part"), { minLength: 1, maxLength: 5 }).map((parts) => parts.join("")),
    part: fc.oneof(
      { maxDepth: 2 },
      { weight: 3, arbitrary: fc.constantFrom(...PIECES) },
      {
        weight: 1,
        arbitrary: fc
          .tuple(fc.constantFrom(...ENCLOSURES), tie("text"))
          .map(([outer, inner]) => outer.replace("%", () => inner)),
      },
    ),
  }));
  const commands = fc.sample(
    text.filter((tail) => tail.includes("touch m")),
    seeded(4, 500),
  );
  let passed = 0;
  for (const command of commands.map((tail, index) => (index % 3 ? `echo ${tail}` : `cat ${tail}`))) {
    const verdicts = await Promise.all(
      [ALLOW, DENY].map((policy) => verdict("execute_command", { command }, { policy })),
    );
    expect(verdicts.join(" "), command).toMatch(/^(runs|asks) (runs|asks|denied)$/);
    if (!verdicts.includes("runs")) continue;
    passed++;
    const cwd = scratchDir();
    spawnSync("bash", ["-c", command], { cwd, env: cleanEnv(cwd), stdio: ["ignore", "pipe", "pipe"] });
    // Deny rules let redirections through, so under them only `touch` is looked for.
    const made = readdirSync(cwd).filter((name) => verdicts[0] === "runs" || name.startsWith("m"));
    expect(made, JSON.stringify(command)).toEqual([]);
  }
  expect(passed).toBeGreaterThan(50);
});

test.each([
  ["npm test -- --watch", ["npm test"]],
  ["npm run build && git status -s | head -3", ["npm run build", "git status", "head"]],
  ["echo a; python -m pytest 'tests/a b.py'", ["python -m pytest"]],
  ["rm -rf dist", ["rm -rf dist"]],
  ["node -e 'run(1)'", undefined],
  ["sudo make install", undefined],
  ["bash -c ls", undefined],
  ["'*'", undefined],
  ["$tool build", undefined],
  ["npm test > log.txt", undefined],
  ["cd web && CI=1 npm test", ["npm test"]],
  ["NODE_OPTIONS=-x npm test", undefined],
])("the prefixes offered for %j are %j", async (command, prefixes) => {
  const { host, call } = rig();
  const plan = await host.plan(call("execute_command", { command }, { policy: ALLOW }));
  expect(plan.approval.why).toBeTruthy();
  expect(plan.approval.prefixes).toEqual(prefixes);
});
