import assert from "node:assert/strict";
import { Folders } from "../../src/folders/folders.ts";

export const WORKSPACE = "/workspace";

/** What a check leaves in the folder where it ran. */
export const LITTER = "litter";

/** A folder is a set of marks, each added by one change. A snapshot is that set, spelt out. */
const snapshotOf = (marks) => [...marks].sort().join();
export const marksOf = (snapshot) => new Set(snapshot.split(",").filter(Boolean));

/** The real `Folders` over folders in memory, by path. Merges conflict at random. */
export function simulatedFolders(state, folders, process, dice) {
  const slowly =
    (work) =>
    (...args) =>
      process.after(dice.below(20), () => work(...args));
  const store = {
    snapshot: slowly((path) => {
      assert.ok(folders.has(path), `${path} exists when it is snapshotted`);
      return snapshotOf(folders.get(path));
    }),
    createCopy: slowly(({ snapshot, to }) => folders.has(to) || folders.set(to, marksOf(snapshot))),
    refillEmptied: async () => {},
    has: async () => true,
    fillCopy: slowly(() => ({ tooLarge: [], outdated: [] })),
    read: async () => null,
    strandedRefs: async () => [],
    saveRepository: async () => undefined,
    currentBranch: async () => undefined,
    newFiles: async () => [],
    withOriginals: async (base) => base,
    disownIgnored: async () => {},
    unsavedIgnored: async () => [],
    moveNestedRepositories: async () => [],
    snapshotIgnored: async () => undefined,
    updatedSince: async () => [],
    ignoredChanges: async () => [],
    removeCopy: slowly((path) => folders.delete(path)),
    merge: slowly(({ base, parent, child }) => ({
      snapshot: snapshotOf(marksOf(`${parent},${child}`)),
      conflicts: base !== parent && dice.chance(0.3) ? [{ path: "f", markers: true, related: [] }] : [],
    })),
    filesWithMarkers: slowly(() => (dice.chance(0.4) ? ["f"] : [])),
    apply: slowly((path, { from, to }) => {
      const kept = marksOf(to);
      const dropped = [...marksOf(from)].filter((mark) => !kept.has(mark));
      for (const mark of dropped) assert.equal(mark, LITTER, `a merge keeps ${mark}`);
      if (dropped.length > 0) folders.get(path).delete(LITTER);
      else if (dice.chance(0.05)) return { applied: false, blocked: ["f"] };
      for (const mark of kept) folders.get(path).add(mark);
      return { applied: true };
    }),
    changedPaths: slowly(() => [dice.pick(["f", "package-lock.json"])]),
  };
  const simulated = new Folders(state, { home: "/home", workspace: WORKSPACE, env: {} });
  const heartbeat = { during: (work) => work(), lastMs: () => Number.POSITIVE_INFINITY };
  Object.defineProperty(simulated, "store", { value: store });
  return Object.assign(simulated, { heartbeat, reuseCopies() {}, isThere: (path) => folders.has(path) });
}
