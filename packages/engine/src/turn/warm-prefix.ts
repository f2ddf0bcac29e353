// A provider can serve a prefix from its cache only once a reply to it has begun. Agents that a workflow starts
// together would each pay to write the same prefix, so all but the first wait a moment, and then read it.
import { parentIdOf, type TaskState, type TreeState } from "@troupe/protocol";
import { cachesPrefixes } from "@troupe/providers";
import { AsyncSubject, defer, Observable, of, race } from "rxjs";
import type { RunContext } from "../run/context.ts";

const LONGEST_HOLD_MS = 3000;
/** The shortest time for which providers keep a prefix that nobody uses. */
const CACHE_LIFE_MS = 5 * 60_000;
/** Providers cache no prefix of under 1,024 tokens. */
const SHORTEST_CACHED_CHARS = 4 * 1024;

interface Prefix {
  usedAt: number;
  cached$: AsyncSubject<void>;
}

const byRun = new WeakMap<TreeState, Map<string, Prefix>>();

const keyOf = ({ prefix, model }: TaskState): string => `${prefix} ${model.provider} ${model.model}`;

/** Emits when the task may send its request. */
export const whenPrefixIsCached = (run: RunContext, task: TaskState): Observable<void> =>
  defer(() => {
    const { state, clock } = run;
    const isFirstRequest = task.messages.length === 1;
    if (!isFirstRequest || !state.tasks.get(parentIdOf(task.id) ?? "")?.workflow) return of(undefined);
    const prefixes = byRun.get(state) ?? new Map<string, Prefix>();
    byRun.set(state, prefixes);
    const known = prefixes.get(keyOf(task));
    if (known && clock.now() - known.usedAt < CACHE_LIFE_MS) {
      if (clock.now() - known.usedAt >= LONGEST_HOLD_MS) return of(undefined);
      const timeUp$ = new Observable<void>((subscriber) => {
        const timer = clock.setTimeout(() => subscriber.next(), known.usedAt + LONGEST_HOLD_MS - clock.now());
        return () => clock.clearTimeout(timer);
      });
      return race(known.cached$, timeUp$);
    }
    if (isCacheable(run, task)) prefixes.set(keyOf(task), { usedAt: clock.now(), cached$: new AsyncSubject() });
    return of(undefined);
  });

/** To be called when a reply to the task begins. */
export function notePrefixCached({ state, clock }: RunContext, task: TaskState): void {
  const prefix = byRun.get(state)?.get(keyOf(task));
  if (!prefix) return;
  prefix.usedAt = clock.now();
  prefix.cached$.next();
  prefix.cached$.complete();
}

function isCacheable({ state, providers }: RunContext, { prefix = "", model }: TaskState): boolean {
  if (!cachesPrefixes(model.provider) && providers.infoOf(model).price?.cacheRead === undefined) return false;
  return JSON.stringify(state.prefixes.get(prefix) ?? "").length >= SHORTEST_CACHED_CHARS;
}
