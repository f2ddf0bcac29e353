import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Database, openDatabase } from "@troupe/journal";
import { KeyedLock, messageOf } from "@troupe/protocol";
import { hashOf, loadEncoding } from "@troupe/workspace";
import { Chunker } from "./chunker.ts";
import { type Embedder, type Question, searchByMeaning } from "./meaning.ts";
import { type Hit, IndexStore } from "./store.ts";
import { type Update, updateIndex } from "./update.ts";

/** Raise it when the schema or the way of chunking changes. */
const FORMAT = 1;
const CANDIDATES = 50;
/** Reciprocal rank fusion's usual constant: the larger, the less the very first places stand out. */
const RANK_OFFSET = 60;

export interface IndexOptions {
  home: string;
  /** The project's own folder. Its copies share its index. */
  root: string;
  /** The project's. Each has an index of its own, since the same bytes give other words. */
  encoding?: string;
  embedder?: Embedder;
  warn(message: string): void;
}

export interface Findings {
  /** Best first. */
  hits: Hit[];
  /** Why the search may have missed something. */
  notes: string[];
}

export class CodeIndex {
  readonly #options: IndexOptions;
  readonly #path: string;
  readonly #chunker = new Chunker();
  #db: Database | undefined;
  readonly #lock = new KeyedLock();
  #warned = false;

  constructor(options: IndexOptions) {
    this.#options = options;
    this.#path = join(
      options.home,
      "index",
      `${hashOf(options.root + (options.encoding ?? "")).slice(0, 16)}-${FORMAT}.sqlite`,
    );
  }

  /** Searches take turns, so that none repeats the indexing that another is doing. */
  search(question: Question & Update): Promise<Findings> {
    return this.#lock.run(() => this.#search(question).catch((error) => this.#rebuild(error, question)));
  }

  async close(): Promise<void> {
    await this.#lock.idle();
    this.#chunker.close();
    this.#db?.close();
    this.#db = undefined;
  }

  async #search(question: Question & Update): Promise<Findings> {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    this.#db ??= openDatabase(this.#path);
    const store = new IndexStore(this.#db);
    const complete = await updateIndex(store, this.#chunker, question, await loadEncoding(this.#options.encoding));
    const { hits, notes } = await this.#byMeaning(store, question);
    return {
      hits: fuse([store.byWords(question, question.query, CANDIDATES), hits]),
      notes: complete ? notes : ["Not all files are indexed yet; search_files covers them all.", ...notes],
    };
  }

  async #byMeaning(store: IndexStore, question: Question): Promise<Findings> {
    const { embedder, warn } = this.#options;
    if (!embedder) return { hits: [], notes: [] };
    try {
      const { hits, complete } = await searchByMeaning(store, embedder, question, CANDIDATES);
      return { hits, notes: complete ? [] : ["Some files have no embeddings yet, and were searched by words alone."] };
    } catch (error) {
      if (question.signal.aborted || isDamage(error)) throw error;
      if (!this.#warned) warn(`codebase_search got no embeddings, and goes by words alone: ${messageOf(error)}`);
      this.#warned = true;
      return { hits: [], notes: ["Embeddings are unavailable, so this search went by words alone."] };
    }
  }

  /** The index holds nothing that the files do not, so a damaged one is simply made again. */
  #rebuild(error: unknown, question: Question & Update): Promise<Findings> {
    if (!isDamage(error)) throw error;
    this.#db?.close();
    this.#db = undefined;
    for (const suffix of ["", "-wal", "-shm"]) rmSync(this.#path + suffix, { force: true });
    return this.#search(question);
  }
}

const isDamage = (error: unknown): boolean =>
  error instanceof Error && "code" in error && /^SQLITE_(CORRUPT|NOTADB)/.test(`${error.code}`);

/** Merges rankings whose scores cannot be compared. */
function fuse(rankings: readonly Hit[][]): Hit[] {
  const scored = new Map<number, { hit: Hit; score: number }>();
  for (const [rank, hit] of rankings.flatMap((ranking) => [...ranking.entries()])) {
    scored.set(hit.id, { hit, score: (scored.get(hit.id)?.score ?? 0) + 1 / (RANK_OFFSET + rank) });
  }
  return [...scored.values()].sort((a, b) => b.score - a.score).map(({ hit }) => hit);
}
