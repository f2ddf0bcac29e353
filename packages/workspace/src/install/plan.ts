// The commands that bring a folder's installed dependencies up to date with its manifests and lockfiles.
import { listsDependencies } from "../snapshots/copy/dependencies.ts";
import type { SnapshotStore } from "../snapshots/store.ts";
import { planNodeInstall } from "./node.ts";
import type { Install, InstallOptions, ManifestChange } from "./project.ts";
import { planPythonInstall } from "./python.ts";

/** The manifests and lockfiles that differ between two snapshots. */
export async function changedManifests(store: SnapshotStore, from: string, to: string): Promise<ManifestChange[]> {
  const paths = (await store.changedPaths(from, to)).filter(listsDependencies);
  const decoder = new TextDecoder();
  return Promise.all(
    paths.map(async (path) => ({ path, before: decoder.decode((await store.read(from, path)) ?? undefined) })),
  );
}

export async function planInstalls(changes: readonly ManifestChange[], options: InstallOptions): Promise<Install[]> {
  const planned = await Promise.all(
    changes.map((change) => planNodeInstall(change, options) ?? planPythonInstall(change, options)),
  );
  // A manifest and its lockfile, or the packages of a monorepo, ask for the same install.
  return [...new Map(planned.flatMap((install) => (install ? [[JSON.stringify(install), install]] : []))).values()];
}
