import { foldTree, JournalEvent, type PastEvent, type Summary, summarise } from "@troupe/protocol";
import type { SharedServices } from "../run/context.ts";
import { parsed } from "../run/options.ts";
import { findSecrets } from "../run/secrets.ts";

export async function importTree(
  { journal, env }: Pick<SharedServices, "journal" | "env">,
  rootId: string,
  past: readonly PastEvent[],
): Promise<Summary> {
  // The project may be gone, and its settings with it, so keys are known only by their names.
  const { redact } = findSecrets(env, {}, []).masker;
  const events = past.map((event, index) => parsed(JournalEvent, { ...redact(event), seq: index + 1 }));
  // Folded first: a tree that cannot be would break every later listing.
  const summary = summarise(foldTree(rootId, events), rootId, { held: false });
  const lease = await journal.create(rootId);
  await lease.append(events, { sync: false }).finally(() => lease.release(summary));
  return summary;
}
