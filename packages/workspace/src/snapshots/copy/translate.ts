// A snapshot always has links and paths as they are right in the workspace. They are translated on their way into
// a copy and back, so that a link leads to the same file in both, and nothing leads into a copy that is gone.
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import { pathWithin, resolveLinks, withPathsIn } from "../../paths.ts";
import { type Database, keyOf } from "../database.ts";
import { inTurns } from "../files.ts";
import type { Version } from "../memory.ts";
import { MODE } from "../modes.ts";
import { readBlob, writeObject } from "../objects.ts";
import { fromRaw, type RawPath, statOf, toRaw } from "../paths.ts";
import { differences, type Edit, edited } from "../trees.ts";

const Translation = z.object({
  workspace: z.string(),
  /** The copy's real path, and the one that it was given, which may lead through a symlink. */
  folder: z.string(),
  alias: z.string(),
  /** The links whose target in the copy is not the snapshot's. */
  links: z.array(z.object({ path: z.string(), target: z.string(), original: z.string() })),
});
export type Translation = z.infer<typeof Translation>;

export const translationFile = (db: Database, folder: string): string => join(db.path, "translations", keyOf(folder));

/** Undefined for a folder that is no copy. */
export function readTranslation(db: Database, folder: string): Translation | undefined {
  const file = translationFile(db, folder);
  return statOf(file)?.size ? Translation.parse(JSON.parse(readFileSync(file, "utf8"))) : undefined;
}

export const saveTranslation = (db: Database, translation: Translation): void =>
  db.write(translationFile(db, translation.folder), JSON.stringify(translation), { sync: true });

/** Turns links that have just been written, each to its `place`, to suit the copy. Gives the translation to save. */
export async function translateLinks(
  translation: Translation,
  links: { path: RawPath; original: RawPath; place: Buffer | string }[],
): Promise<Translation> {
  const changed: Translation["links"] = [];
  for (const { path, original, place } of links) {
    const target = await targetInCopy(translation, fromRaw(path), fromRaw(original));
    if (target === undefined) continue;
    rmSync(place, { force: true });
    symlinkSync(target, place);
    changed.push({ path, target: toRaw(target), original });
  }
  return { ...translation, links: [...changed, ...translation.links] };
}

export async function linksAmong(db: Database, files: Iterable<[RawPath, Version | undefined]>) {
  const links: { path: RawPath; original: RawPath }[] = [];
  for (const [path, file] of files) {
    if (file?.mode === MODE.symlink) links.push({ path, original: (await readBlob(db, file.id)).toString("latin1") });
  }
  return links;
}

/** Undefined if the link is right as it is. */
async function targetInCopy({ workspace, folder }: Translation, path: string, target: string) {
  if (!isAbsolute(target) && !/^\.\.(\/|$)/.test(join(dirname(path), target))) return undefined;
  const end = resolve(workspace, dirname(path), target);
  const inside = pathWithin(workspace, end) ?? pathWithin(workspace, await resolveLinks(end).catch(() => end));
  if (inside !== undefined) return join(folder, inside);
  return isAbsolute(target) ? undefined : end;
}

/** What a file of a copy is in a snapshot: the same buffer, unless it has to differ. */
export function contentInWorkspace(translation: Translation, path: RawPath, mode: string, content: Buffer): Buffer {
  const { workspace, folder, alias, links } = translation;
  if (mode === MODE.symlink) {
    const known = links.filter(({ target }) => target === content.toString("latin1"));
    // An absolute link leads to the same place from wherever it is moved to.
    const link = known.find((one) => one.path === path) ?? known.find(({ original }) => isAbsolute(original));
    if (link) return Buffer.from(link.original, "latin1");
    if (known[0] && depthOf(known[0].path) === depthOf(path)) return Buffer.from(known[0].original, "latin1");
  }
  const spellings = [toRaw, encodeURI].filter((spell) =>
    [folder, alias].some((name) => content.includes(spell(name), 0, "latin1")),
  );
  // A path of another length would break a binary file.
  if (spellings.length === 0 || content.includes(0)) return content;
  const text = spellings.reduce(
    (rewritten, spell) => withPathsIn(spell(workspace), [folder, alias].map(spell), rewritten),
    content.toString("latin1"),
  );
  return Buffer.from(text, "latin1");
}

const depthOf = (path: RawPath): number => path.split("/").length;

/** Turns the tree of a copy's files into its snapshot. Only what differs from `start` can name the copy. */
export async function treeInWorkspace(db: Database, translation: Translation, tree: string, start: string) {
  const edits: Edit[] = [];
  await inTurns(differences(db, start, tree), async ({ path, after }) => {
    if (!after) return;
    const key = `${translation.folder} ${after.id}`;
    if (after.mode !== MODE.symlink && db.memory.untranslated.has(key)) return;
    const content = await readBlob(db, after.id);
    const translated = contentInWorkspace(translation, path, after.mode, content);
    if (translated === content) db.memory.untranslated.set(key, true);
    else edits.push({ path, after: { ...after, id: writeObject(db, "blob", translated) } });
  });
  return edits.length > 0 ? edited(db, tree, edits) : tree;
}
