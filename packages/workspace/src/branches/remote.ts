import { UsageError } from "@troupe/protocol";
import * as z from "zod";
import type { ShipRecord } from "./records.ts";
import { isAncestor, resolveName, type UserRepository } from "./repository.ts";

const PullRequests = z.array(z.object({ url: z.string() }));

/** The tips of origin's branches: all, or those of these names. */
export async function listRemoteBranches({ runRemote }: UserRepository, names: string[] = []) {
  const output = await runRemote("git", [
    "ls-remote",
    "--heads",
    "origin",
    ...names.map((name) => `refs/heads/${name}`),
  ]);
  return new Map([...output.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, tip = "", name = ""]) => [name, tip]));
}

/** Even a push that is not forced would move someone else's branch, if that is behind the start of Troupe's. */
export async function refuseOthersOnRemote(repository: UserRepository, branch: string, tip: string, own?: ShipRecord) {
  const isKnown = await resolveName(repository, `${tip}^{commit}`);
  if (own && !(isKnown && (await isAncestor(repository, tip, own.start.commit)))) return;
  throw new UsageError(`origin already has a branch ${branch}, which Troupe will not move. Choose another name.`);
}

/** The user's `pre-push` hook runs, as Git LFS needs. */
export const pushBranch = ({ runRemote }: UserRepository, branch: string) =>
  runRemote("git", ["push", "--quiet", "--no-follow-tags", "origin", `refs/heads/${branch}:refs/heads/${branch}`]);

export async function findPullRequest({ runRemote }: UserRepository, branch: string): Promise<string | undefined> {
  const output = await runRemote("gh", ["pr", "list", "--head", branch, "--json", "url"]);
  return PullRequests.parse(JSON.parse(output))[0]?.url;
}

export interface Message {
  subject: string;
  body: string;
}

/** GitHub's limit is 65,536 characters. */
const BODY_CHARS = 60_000;

/** Gives its address. Without a `base`, it goes to the repository's default branch. */
export async function openPullRequest(
  { runRemote }: UserRepository,
  { branch, base }: { branch: string; base?: string },
  { subject, body }: Message,
): Promise<string> {
  const place = ["--head", branch, ...(base ? ["--base", base] : [])];
  const text = ["--title", subject, "--body-file", "-"];
  const output = await runRemote("gh", ["pr", "create", ...place, ...text], body.slice(0, BODY_CHARS));
  return output.slice(output.lastIndexOf("\n") + 1);
}
