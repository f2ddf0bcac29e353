import type { ShipTarget } from "@troupe/protocol";
import { findOwnBranch } from "./check.ts";
import { refuseSecrets, refuseUnpushed } from "./leaks.ts";
import { writeRecord } from "./records.ts";
import {
  findPullRequest,
  listRemoteBranches,
  type Message,
  openPullRequest,
  pushBranch,
  refuseOthersOnRemote,
} from "./remote.ts";
import type { UserRepository } from "./repository.ts";

/**
 * Pushes a branch and opens its pull request, as far as the target asks, and gives that one's address. Each step first
 * looks at what is there, so a second call finishes what a kill cut off.
 */
export async function publishBranch(repository: UserRepository, { branch, push, pr }: ShipTarget, message: Message) {
  const own = await findOwnBranch(repository, branch);
  if (!own) return null;
  const { tip, record } = own;
  if (!push && !pr) return record.url ?? null;

  const { branch: startBranch } = record.start;
  const remote = await listRemoteBranches(repository, startBranch ? [branch, startBranch] : [branch]);
  const remoteTip = remote.get(branch);
  if (remoteTip) await refuseOthersOnRemote(repository, branch, remoteTip, record);
  else await refuseUnpushed(repository, record.start.commit);
  if (remoteTip !== tip) {
    await refuseSecrets(repository, record.start.commit, tip);
    await pushBranch(repository, branch);
  }
  if (!pr || record.url) return record.url ?? null;

  const base = startBranch && remote.has(startBranch) ? startBranch : undefined;
  const url =
    (await findPullRequest(repository, branch)) ?? (await openPullRequest(repository, { branch, base }, message));
  await writeRecord(repository, branch, { ...record, url });
  return url;
}
