// A chart declares each effect once, by name and type. The type of their implementations is derived from that
// declaration, and `provideEffects` joins the two, so a new effect is written in the chart and in the engine only.
import type { Observable } from "rxjs";
import {
  type EventObject,
  fromEventObservable,
  fromPromise,
  type ObservableActorLogic,
  type PromiseActorLogic,
} from "xstate";

export function unwired(): never {
  throw new Error("This machine was started without its effects.");
}

const observables = new WeakSet<object>();

/** An effect that the chart waits for. */
export const promised = <Output, Input>() => fromPromise<Output, Input>(unwired);

/** An effect that sends events to the chart for as long as a state lasts. */
export function observed<Event extends EventObject, Input>() {
  const logic = fromEventObservable<Event, Input>(unwired);
  observables.add(logic);
  return logic;
}

/** An effect that is over at once, within a transition. */
export const immediate =
  <Params = undefined>() =>
  (_: unknown, _params: Params): void =>
    unwired();

/** The signal fires if the actor is stopped from outside, as an early read is when its stream fails. */
type Implementation<Declared, Scope extends unknown[]> =
  Declared extends PromiseActorLogic<infer Output, infer Input>
    ? (...args: [...Scope, input: Input, abandoned: AbortSignal]) => Promise<Output>
    : Declared extends ObservableActorLogic<infer Event, infer Input>
      ? (...args: [...Scope, input: Input]) => Observable<Event>
      : Declared extends (_: unknown, params: infer Params) => void
        ? (...args: [...Scope, params: Params]) => void
        : never;

interface Declared {
  actors: Record<string, object>;
  actions: Record<string, object>;
}

/** A function for each declared effect. Its first arguments are the `Scope`: what the implementer needs to act. */
export type Implementations<Effects extends Declared, Scope extends unknown[] = []> = {
  [Name in keyof Effects["actors"]]: Implementation<Effects["actors"][Name], Scope>;
} & { [Name in keyof Effects["actions"]]: Implementation<Effects["actions"][Name], Scope> };

/** The argument for `machine.provide`. */
export function provideEffects<Effects extends Declared, Scope extends unknown[]>(
  declared: Effects,
  implementations: Implementations<Effects, Scope>,
  scopeOf: (ref: TaskRef) => Scope,
): Effects {
  // The types have matched each function to its declaration, which a loop over names cannot know.
  const byName = implementations as unknown as Record<string, (...args: unknown[]) => never>;
  const call = (name: string, ref: TaskRef, ...args: unknown[]) => given(byName[name])(...scopeOf(ref), ...args);
  const actors = Object.entries(declared.actors).map(([name, logic]) => [
    name,
    observables.has(logic)
      ? fromEventObservable<EventObject, TaskRef>(({ input }) => call(name, input, input))
      : fromPromise<unknown, TaskRef>(({ input, signal }) => call(name, input, input, signal)),
  ]);
  const actions = Object.keys(declared.actions).map((name) => [
    name,
    ({ context }: { context: TaskRef }, params: unknown) => call(name, context, params),
  ]);
  return { actors: Object.fromEntries(actors), actions: Object.fromEntries(actions) } as Effects;
}

/** For a value that a chart guarantees in the state that uses it. */
export function given<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Error("A machine reached a state without the value that it needs.");
  return value;
}

export interface TaskRef {
  taskId: string;
}

/** `halt` stops a task so that it can be resumed; `cancel` ends it. */
export type StopKind = "halt" | "cancel";

export interface StopEvent {
  type: "stop";
  kind: StopKind;
}

/** Sent once there is room. The room is held until the state that asked for it is left. */
export const SLOT_GRANTED = { type: "slot.granted" } as const;
export type SlotGranted = typeof SLOT_GRANTED;
