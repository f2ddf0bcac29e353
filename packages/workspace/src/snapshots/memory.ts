import type { SavedRepository } from "@troupe/protocol";
import { LRUCache } from "lru-cache";
import type { RawPath } from "./paths.ts";

/** A file, a symlink or a folder in git's terms. */
export interface Version {
  mode: string;
  id: string;
}

export type Tree = ReadonlyMap<RawPath, Version>;

/** The last snapshot of a small folder, from which the next one starts. */
export interface Reading {
  snapshot: string;
  /** The file that keeps the snapshot from being collected. */
  keptBy: string;
  /** A file whose stamp is still this one needs no reading. */
  stamps: Map<RawPath, string>;
}

/** The files of a `.git` folder, and its folders with no content. */
export type Template = { path: string; content?: Buffer; mode?: number }[];

const FOLDERS = 128;

/** What a store remembers to save starting git. Any of it may be forgotten at any time. */
export const createMemory = () => ({
  trees: new LRUCache<string, Tree>({ maxSize: 300_000, sizeCalculation: (tree) => tree.size + 1 }),
  /** The stored trees that were found to lack nothing below them. */
  whole: new LRUCache<string, true>({ maxSize: 50_000, sizeCalculation: () => 1 }),
  listings: new LRUCache<string, { layout: string; paths: RawPath[] }>({ max: FOLDERS }),
  readings: new LRUCache<string, Reading>({ max: FOLDERS }),
  /** By the checksum of a large folder's index: the files whose permissions it cannot vouch for. */
  unvouched: new LRUCache<string, RawPath[]>({ max: FOLDERS }),
  /** The files of copies that were found not to name their copy. */
  untranslated: new LRUCache<string, true>({ maxSize: 50_000, sizeCalculation: () => 1 }),
  /** The refs whose snapshots are on the disk, each with the time at which it was made. */
  synced: new LRUCache<string, number>({ max: 1000 }),
  repositories: new LRUCache<string, SavedRepository>({ max: FOLDERS }),
  templates: new LRUCache<string, Promise<Template>>({ max: 4 }),
});
