import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "@troupe/journal";
import { FORMAT_VERSION } from "@troupe/protocol";
import { byMark, finish, perTurn, scratchDir, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { fanOut, read, refusal, scene, shell, together, when, write } from "./scene.ts";

// Each archive is what a release stored. None is ever rewritten: releasing a format adds one, with WRITE_FORMAT=1.
const archiveOf = (version) => join(import.meta.dirname, "formats", `${version}.tar.gz`);
const RELEASED = [1];
const VERSIONS = process.env.WRITE_FORMAT ? [FORMAT_VERSION] : RELEASED;

/** A tree with a landed child, a failed one, and one that has resolved a conflict and waits for an answer. */
const scriptFor = (firstHasLanded) =>
  byMark({
    ONE: perTurn({ reasoning: "Mine first.", ...write("a.txt", "one\n") }),
    TWO: perTurn(
      write("a.txt", "two\n"),
      when(firstHasLanded, finish()),
      shell("echo both > a.txt"),
      use("ask_followup_question", { question: "Anything else?", follow_up: [] }),
    ),
    THREE: perTurn(write("unmerged.txt", "KEPT\n"), refusal(400, "Broken.")),
    ROOT: perTurn(together(read("b.txt"), shell("echo x >> log.txt")), fanOut("ONE", "TWO", "THREE")),
  });

async function writeArchive(path) {
  const s = await scene(
    scriptFor(() => s.sawEvent("task.ended", "t.1")),
    { git: false },
  );
  const summary = await s.run();
  const { requests } = s.model;
  await s.runtime.close();
  const folder = scratchDir();
  const isKept = (file) => !["tasks", "owners"].some((name) => file === join(s.env.TROUPE_HOME, name));
  cpSync(s.env.TROUPE_HOME, join(folder, "home"), { recursive: true, filter: isKept });
  cpSync(s.workspace, join(folder, "workspace"), { recursive: true });
  const { system, tools, messages } = requests.findLast(({ prompt }) => prompt.includes("ROOT"));
  writeFileSync(join(folder, "expected.json"), JSON.stringify({ summary, lastRequest: { system, tools, messages } }));
  execFileSync("tar", ["-czf", path, "-C", folder, "."]);
}

/** Unpacks an archive into a scene. Its workspace has moved, which the journal and the store's name must follow. */
function unpack(version, { workspace, home }) {
  const folder = scratchDir();
  execFileSync("tar", ["-xzf", archiveOf(version), "-C", folder]);
  const expected = readFileSync(join(folder, "expected.json"), "utf8");
  const before = JSON.parse(expected).summary.workspace;
  cpSync(join(folder, "workspace"), workspace, { recursive: true });
  cpSync(join(folder, "home"), home, { recursive: true });

  const db = openDatabase(join(home, "journal.db"));
  for (const table of ["events", "summaries"])
    db.run(`UPDATE ${table} SET json = replace(json, ?, ?)`, before, workspace);
  db.close();
  const [store] = readdirSync(join(home, "snapshots"));
  const key = createHash("sha256").update(workspace).digest("hex").slice(0, store.length);
  renameSync(join(home, "snapshots", store), join(home, "snapshots", key));
  return JSON.parse(expected.replaceAll(before, workspace));
}

it.each(VERSIONS)("opens, shows and resumes what format %i stored", async (version) => {
  if (process.env.WRITE_FORMAT && !existsSync(archiveOf(version))) await writeArchive(archiveOf(version));
  const home = scratchDir();
  const workspace = scratchDir();
  const { summary, lastRequest } = unpack(version, { workspace, home });
  const s = await scene(
    scriptFor(() => true),
    { options: { home } },
  );

  expect(await s.runtime.list()).toMatchObject([summary]);
  expect(await s.runtime.show("t")).toMatchObject({ ...summary, status: "blocked" });
  expect(String((await s.runtime.diff("t.3")).patch)).toContain("+KEPT");

  const resumed = await s.resume({ message: "No.", baseUrl: s.model.url }, "t.2");
  expect([resumed, ...resumed.children].map(({ status }) => status)).toEqual([
    "completed",
    "completed",
    "completed",
    "failed",
  ]);
  expect(["a.txt", "log.txt"].map((name) => readFileSync(join(workspace, name), "utf8"))).toEqual(["both\n", "x\n"]);
  const { system, tools, messages } = s.of("ROOT")[0];
  expect({ system, tools, messages: messages.slice(0, -2) }).toEqual(lastRequest);
});
