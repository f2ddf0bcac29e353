import { dirname } from "node:path";
import type { Place } from "../files/places.ts";
import { readBytes } from "../files/read.ts";
import { rewrite } from "../files/rewrite.ts";
import { TextFile } from "../files/text-file.ts";
import { ToolError } from "../outcome.ts";
import type { FileChange, ToolContext } from "../tool.ts";
import { applyHunks } from "./apply.ts";
import type { FilePatch } from "./patch.ts";

/** What a patch does to each file. A file that it names twice gets both changes, in order. */
export async function patchFiles(patches: readonly FilePatch[], { place }: ToolContext): Promise<FileChange[]> {
  const changes = new Map<string, FileChange>();
  async function changeOf(path: string): Promise<FileChange> {
    const at = place(path);
    const known = changes.get(at.absolute);
    if (known) return known;
    const before = at.type === "missing" ? null : await readBytes(at);
    changes.set(at.absolute, { place: at, before, after: before });
    return changeOf(path);
  }

  for (const patch of patches) {
    const change = await changeOf(patch.path);
    if (patch.type === "add") add(change, patch.content);
    else if (patch.type === "delete") remove(change);
    else {
      change.after = updated(change, patch);
      if (patch.moveTo) move(change, await changeOf(patch.moveTo));
    }
  }
  const real = [...changes.values()].filter(({ before, after }) => before ?? after);
  assertNoneInAnother(real.map((change) => change.place));
  // Deletions come last, so that a crash in the middle of a move leaves the file in both places.
  return [...real.filter(({ after }) => after), ...real.filter(({ after }) => !after)];
}

function present({ place, after }: FileChange): Buffer {
  if (!after) throw new ToolError(`${place.path} does not exist.`);
  return after;
}

function add(change: FileChange, content: string): void {
  const { place, before, after } = change;
  if (after?.length) throw new ToolError(`${place.path} exists. Update it, or delete it first in the same patch.`);
  change.after = rewrite(place, before, content);
}

function remove(change: FileChange): void {
  present(change);
  change.after = null;
  change.overwrites = true;
}

function updated(change: FileChange, { hunks }: Extract<FilePatch, { type: "update" }>): Buffer {
  const { path } = change.place;
  if (hunks.length === 0) return present(change);
  const file = TextFile.from(present(change), change.place.encoding);
  if (!file) throw new ToolError(`${path} is a binary file, not text.`);
  return applyHunks(file, hunks, { nameOf: (number) => `Hunk ${number} for ${path}`, ordered: true });
}

function move(source: FileChange, target: FileChange): void {
  if (source === target) return;
  if (target.after) throw new ToolError(`${source.place.path} cannot move to ${target.place.path}, which exists.`);
  target.after = source.after;
  target.movedFrom = source.movedFrom ?? source.place;
  source.after = null;
}

/** Such a pair would fail only when the first of them is already written. */
function assertNoneInAnother(places: readonly Place[]): void {
  const paths = new Map(places.map(({ absolute, path }) => [absolute, path]));
  for (const { absolute, path } of places) {
    for (let folder = dirname(absolute); folder !== dirname(folder); folder = dirname(folder)) {
      if (paths.has(folder)) throw new ToolError(`${paths.get(folder)} cannot be a file and the folder of ${path}.`);
    }
  }
}
