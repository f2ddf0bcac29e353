import type { Clock, JournalEvent, LiveEvent, TroupeEvent } from "@troupe/protocol";
import { Subject } from "rxjs";

/** About one frame of a display. */
const BATCH_MS = 30;

type Delta = Exclude<LiveEvent, { type: "warning" }>;

const sourceOf = (delta: Delta): unknown => ("callId" in delta ? delta.callId : "index" in delta ? delta.index : "");

/** What a run shows of itself: stored events, and between them its deltas, joined into batches. */
export class Feed {
  readonly events$ = new Subject<TroupeEvent>();
  readonly #clock: Clock;
  readonly #redact: <Value>(value: Value) => Value;
  /** Events wait here until the caller has had a chance to subscribe. */
  #early: TroupeEvent[] | undefined = [];
  readonly #deltas = new Map<string, Delta[]>();
  readonly #warned = new Set<string>();
  #timer: unknown;

  constructor(clock: Clock, redact: <Value>(value: Value) => Value) {
    this.#clock = clock;
    this.#redact = redact;
  }

  open(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const event of early) this.events$.next(event);
  }

  stored(event: JournalEvent): void {
    this.#flushTask(event.taskId);
    this.#emit(event);
  }

  delta(delta: Delta): void {
    const waiting = this.#deltas.get(delta.taskId) ?? [];
    const last = waiting.at(-1);
    if (last?.type === delta.type && sourceOf(last) === sourceOf(delta)) {
      Object.assign(last, delta, { text: last.text + delta.text });
    } else this.#deltas.set(delta.taskId, [...waiting, delta]);
    this.#timer ??= this.#clock.setTimeout(() => this.#flush(), BATCH_MS);
  }

  /** Each warning is given once a run. */
  warn(taskId: string, message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#emit(this.#redact({ type: "warning", taskId, message }));
  }

  close(): void {
    this.#flush();
    this.events$.complete();
  }

  #flush(): void {
    this.#clock.clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const taskId of this.#deltas.keys()) this.#flushTask(taskId);
  }

  #flushTask(taskId: string): void {
    const deltas = this.#deltas.get(taskId) ?? [];
    this.#deltas.delete(taskId);
    for (const delta of deltas) this.#emit(delta.type === "output.delta" ? this.#redact(delta) : delta);
  }

  #emit(event: TroupeEvent): void {
    if (this.#early) this.#early.push(event);
    else this.events$.next(event);
  }
}
