// A push cannot be taken back, so it is refused if it would publish more than the agent's work.
import { UsageError } from "@troupe/protocol";
import { line } from "../snapshots/git.ts";
import type { UserRepository } from "./repository.ts";

const MOST_NAMED = 3;

/** A branch takes along every commit below its start. */
export async function refuseUnpushed({ git, runRemote }: UserRepository, start: string): Promise<void> {
  const list = ["rev-list", "--no-commit-header", "--format=%h %s", `--max-count=${MOST_NAMED}`, "--ignore-missing"];
  const beyond = async (tips: string[]) => {
    const input = tips.map((tip) => `^${tip}\n`).join("");
    return line(await git([...list, "--stdin", start, "--not", "--remotes=origin", "--"], { input }));
  };
  // Not every clone keeps track of origin's branches, and a tag or a pull request can hold the commits too.
  const commits =
    (await beyond([])) && (await beyond((await runRemote("git", ["ls-remote", "origin"])).match(/^\w+/gm) ?? []));
  if (!commits) return;
  throw new UsageError(
    `The branch starts from commits of yours that origin lacks, and would publish them: ${commits.replaceAll("\n", "; ")}. ` +
      "Push those first, or leave out --push and --pr.",
  );
}

/** A command can write a secret into a file, or into a commit's message, that nobody has looked at. */
export async function refuseSecrets({ git, masker }: UserRepository, start: string, tip: string): Promise<void> {
  const asCommitted = ["--text", "--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature"];
  const commits = await git(["log", "--format=%B", "--patch", "--unified=0", ...asCommitted, tip, `^${start}`, "--"]);
  for (const { name, value } of masker.secretsIn(commits)) {
    const holders = (commit: string) =>
      git(["grep", "--files-with-matches", "--fixed-strings", "-f", "-", commit, "--"], { input: value, allow: [1] });
    // Origin has it already, as it may a password for tests.
    if ((await holders(start)).length > 0) continue;
    const files = line(await holders(tip))
      .replaceAll(`${tip}:`, "")
      .replaceAll("\n", ", ");
    throw new UsageError(
      `The branch was not pushed, because its commits hold the value of ${name}${files && `, in ${files}`}. ` +
        "Take that out and ship to a new branch. If it is no secret, push the branch yourself.",
    );
  }
}
