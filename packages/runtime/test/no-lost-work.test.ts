import { readdirSync, readFileSync } from "node:fs";
import { foldTree, ownBaseOf } from "@troupe/protocol";
import { finish, seeded } from "@troupe/testkit";
import { openStore } from "@troupe/workspace";
import fc from "fast-check";
import { expect, it } from "vitest";
import { fanOut, GIT, refusal, scene, shell, write } from "./scene.ts";

const FILES = ["f0.txt", "f1.txt"];
const TEXT = Array.from({ length: 12 }, (_, n) => `line ${n}\n`).join("");

const edit = fc.record({
  file: fc.constantFrom(...FILES, "new.txt", "ignored/shared.txt", "written", "made", "moved"),
  line: fc.constantFrom(1, 2, 11),
  /** The user types a line of their own at the same moment. */
  userToo: fc.constantFrom(false, false, true),
  /** What git does afterwards. None of it is meant to lose the edit. */
  afterwards: fc.constantFrom("", `${GIT} stash -u && git stash pop`, `git add -A && ${GIT} commit -m work`),
});
const plan = (depth) =>
  fc.record({
    edits: fc.array(edit, { minLength: 1, maxLength: 2 }),
    children: depth === 0 ? fc.constant([]) : fc.array(plan(depth - 1), { minLength: depth - 1, maxLength: 3 }),
    /** A task in a copy runs this before it has any work of its own, so all that it discards is someone else's. */
    discard: fc.constantFrom(
      "",
      "git checkout -- . && git clean -fd",
      "git reset --hard && git clean -fdx -e shared.txt",
      `${GIT} stash -u && git stash drop`,
    ),
    temper: fc.constantFrom("resolves", "resolves", "resolves", "ignores conflicts", "fails"),
  });

const tasksOf = (task, id) => [[id, task], ...task.children.flatMap((child, n) => tasksOf(child, `${id}.${n + 1}`))];

/** Every edit adds a line that occurs nowhere else, and nobody deletes one. */
function replyFor({ file, line, afterwards }, mark) {
  if (FILES.includes(file))
    return shell(`awk '{ print } NR == ${line} { print "${mark}" }' ${file} > .t && mv .t ${file}; ${afterwards}`);
  const ignored = `ignored/${mark}.txt`;
  if (file === "written") return write(ignored, `${mark}\n`);
  const change = {
    made: `echo '${mark}' > ${ignored}`,
    moved: `echo '${mark}' > .t; mv .t ${ignored}`,
  };
  return shell(`mkdir -p ignored; ${change[file] ?? `echo '${mark}' >> ${file}`}; ${afterwards}`);
}

const KEEP_BOTH_SIDES = `for f in *.txt; do grep -vE '^(<{7}|={7}|>{7}|[|]{7})' $f > .t; mv .t $f; done; echo $RANDOM`;

async function play(root) {
  const plans = new Map(tasksOf({ ...root, temper: "resolves" }, "t"));
  const made = [];
  const hasSiblings = (id) => plans.get(id.replace(/\.?\w+$/, ""))?.children.length > 1;
  const script = ({ prompt, turn: sent, results }) => {
    const id = /TASK (\S+)/.exec(prompt)[1];
    const { edits, children, temper, discard } = plans.get(id);
    const turn = discard && hasSiblings(id) ? sent - 1 : sent;
    if (turn < 0) return shell(discard);
    if (turn === 0 && children.length > 0) return fanOut(...children.map((_, n) => `TASK ${id}.${n + 1}`));
    const step = turn - Math.sign(children.length);
    if (step < edits.length) {
      const mark = `by-${id}-${step}-`;
      made.push({ id, mark });
      if (edits[step].userToo) {
        s.write("user.txt", `${s.read("user.txt")}typed-${mark}\n`.replace("by-", ""));
        made.push({ id: "t", mark: `typed-${id}-${step}-` });
      }
      return replyFor(edits[step], mark);
    }
    if (temper === "fails") return refusal(400, "Broken.");
    return temper === "resolves" && /not merged, because/.test(results[0]) ? shell(KEEP_BOTH_SIDES) : finish();
  };
  const files = {
    ".gitignore": "ignored/\n",
    "user.txt": "",
    ...Object.fromEntries(FILES.map((name) => [name, TEXT])),
  };
  const s = await scene(script, { files });
  s.write("f0.txt", `uncommitted-edit\n${TEXT}`);
  s.write("ignored/shared.txt", "ignored-draft\n");
  made.push({ id: "t", mark: "ignored-draft" });
  s.write("draft.txt", "uncommitted-draft\n");
  made.push({ id: "t", mark: "uncommitted-edit" }, { id: "t", mark: "uncommitted-draft" });
  expect((await s.run({ prompt: "TASK t" })).status).toBe("completed");
  return { s, made };
}

it("loses no change silently, whatever a random tree of tasks edits or does with git", {
  timeout: process.env.FUZZ ? 0 : 600_000,
}, async () => {
  const property = fc.asyncProperty(plan(2), async (root) => {
    const { s, made } = await play(root);
    const paths = readdirSync(s.workspace, { recursive: true }).filter((path) => path.endsWith(".txt"));
    const delivered = paths.map(s.read).join("");
    expect(delivered).not.toMatch(/^[<>]{7}/m);

    const history = await s.runtime.history("t");
    const store = openStore({ home: s.env.TROUPE_HOME, workspace: s.workspace, env: s.env });
    const kept = [];
    for (const { id, ending, isolation } of foldTree("t", history).tasks.values()) {
      if (ending.status === "completed" || !isolation) continue;
      const told = history.find(({ outcome }) => outcome?.text.startsWith(`Subtask ${id} failed`));
      expect(told.outcome.text).toContain("were not merged");
      kept.push({ id, patch: String(await store.patch(ownBaseOf(isolation), isolation.head)) });
    }
    // An ignored file that gave way to the parent's is kept under a name that the parent is told.
    const named = history.flatMap(({ outcome }) => outcome?.text.match(/(?<=^- )\/.*\/kept\/.*$/gm) ?? []);
    kept.push({ id: "t", patch: named.map((path) => readFileSync(path, "utf8")).join("") });
    for (const { id, mark } of made) {
      const isKept = kept.some((work) => `${id}.`.startsWith(`${work.id}.`) && work.patch.includes(mark));
      expect(delivered.includes(mark) || isKept, mark).toBe(true);
    }
  });
  await fc.assert(property, { ...seeded(3, 5), endOnFailure: true });
});
