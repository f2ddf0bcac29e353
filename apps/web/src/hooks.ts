import { type RefCallback, useCallback, useEffect, useRef, useState, useSyncExternalStore } from "react";
import type { Api } from "./api.ts";

/** After this long the page says that it is still waiting. While its Redis is away, the server does not answer at all. */
export const PATIENCE_MS = 5000;

export interface Resource<Data> {
  data?: Data;
  error?: unknown;
  /** The answer is overdue, so `data` may be stale. */
  late?: boolean;
  reload(): void;
}

/** Loads a route, and with `everyMs` keeps loading it while the page is in view. No route loads nothing. */
export function useResource<Data>(api: Api, route: string | undefined, everyMs?: number): Resource<Data> {
  const [loaded, setLoaded] = useState<{ route: string; data?: Data; error?: unknown; late?: boolean }>();
  const [turn, setTurn] = useState(0);
  const visible = useVisible();
  useEffect(() => {
    if (route === undefined || (everyMs && !visible)) return;
    const left = new AbortController();
    let timer: number | undefined;
    async function load(route: string) {
      timer = window.setTimeout(() => setLoaded((before) => before && { ...before, late: true }), PATIENCE_MS);
      const result = await api.get<Data>(route, left.signal).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (left.signal.aborted) return;
      clearTimeout(timer);
      setLoaded((before) => ({ route, data: before?.route === route ? before.data : undefined, ...result }));
      if (everyMs) timer = window.setTimeout(() => load(route), everyMs);
    }
    void load(route);
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [api, route, everyMs, everyMs && visible, turn]);
  const reload = useCallback(() => setTurn((before) => before + 1), []);
  return { ...(loaded?.route === route && loaded), reload };
}

const listening = (type: string) => (changed: () => void) => {
  window.addEventListener(type, changed);
  return () => window.removeEventListener(type, changed);
};
const onVisibility = listening("visibilitychange");
const onResize = listening("resize");
const onHash = listening("hashchange");

export const useVisible = (): boolean => useSyncExternalStore(onVisibility, () => !document.hidden);

/** The width below which the style sheets show one pane at a time. */
export const useNarrow = (): boolean => useSyncExternalStore(onResize, () => window.innerWidth < 860);

/** The address from `#` on, as its path and what follows a `?`. */
const splitHash = (hash: string): string[] => hash.split(/\?(.*)/s);
const useHash = (): string => useSyncExternalStore(onHash, () => location.hash);

/** The parts of the address after `#/`. */
export function useRoute(): string[] {
  const [route = ""] = splitHash(useHash());
  return route.split("/").slice(1);
}

/** A page's search and filters, which are in its address so that Back and a reload find them again. */
export function useQuery(): Record<string, string | undefined> {
  return Object.fromEntries(new URLSearchParams(splitHash(useHash())[1]));
}

/** Adds no step to the browser's history. An empty value removes its name. */
export function changeQuery(changes: Record<string, string | undefined>): void {
  const [route, search] = splitHash(location.hash);
  const all = Object.entries({ ...Object.fromEntries(new URLSearchParams(search)), ...changes });
  const query = new URLSearchParams(all.filter((entry): entry is [string, string] => Boolean(entry[1])));
  location.replace(`${route || "#/"}${query.size > 0 ? `?${query}` : ""}`);
}

/** What was last loaded, from this route or the one before. */
export function useLatest<Data>({ data }: Resource<Data>): Data | undefined {
  const latest = useRef(data);
  latest.current = data ?? latest.current;
  return latest.current;
}

export function navigate(route: string): void {
  location.hash = `#/${route}`;
}

/** The time of this render. With `everyMs`, there is another render that often. */
export function useNow(everyMs: number | undefined): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    if (everyMs === undefined) return;
    const timer = setInterval(() => setTick((tick) => tick + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** An element's size, and the ref to give it. */
export function useSize(): [{ width: number; height: number }, RefCallback<Element>] {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const ref = useCallback((element: Element | null) => {
    if (!element) return;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [size, ref];
}
