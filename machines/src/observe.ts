import type { Clock, Tag } from "@troupe/protocol";
import { NEVER, Observable } from "rxjs";
import {
  type AnyStateMachine,
  createActor,
  type EmittedFrom,
  type EventFromLogic,
  type InputFrom,
  type InspectionEvent,
  isMachineSnapshot,
  type StateValue,
} from "xstate";
import { labelsTaken } from "./chart.ts";

/** An actor has entered a state. `state` is a dotted path, and `event` is what led there. */
export interface Transition {
  taskId: string;
  machine: string;
  callId?: string;
  event: string;
  /** The label of the transition that was taken. The first state of an actor may have none. */
  via?: string[];
  state: string;
  tags: Tag[];
}

/** Whoever runs a group of actors: it gives them their time, and hears what they do. */
export interface Supervisor {
  clock?: Clock;
  /** For display only. */
  moved?(transition: Transition): void;
  /** An actor has work to do, or has none left: it is in a state tagged `resting`, or has ended. */
  setBusy?(actor: object, busy: boolean): void;
}

/**
 * A machine as a stream: subscribing starts an actor, what it emits are the values, and unsubscribing stops it.
 * This is the only joint between machines, so none of them knows who is listening. It hears `events$` in every state.
 */
export const observe = <Machine extends AnyStateMachine>(
  machine: Machine,
  input: InputFrom<Machine>,
  { clock, moved, setBusy }: Supervisor = {},
  events$: Observable<EventFromLogic<Machine>> = NEVER,
): Observable<EmittedFrom<Machine>> =>
  new Observable((subscriber) => {
    const actor = createActor<AnyStateMachine>(machine, {
      input,
      ...(clock && { clock }),
      inspect: moved && inspector(moved),
    });
    actor.on("*", (event) => subscriber.next(event));
    actor.subscribe({
      // An actor that is stopped because of what it emitted still reports the step that it was in.
      next: (snapshot) => setBusy?.(actor, !subscriber.closed && !snapshot.hasTag("resting")),
      error: (error) => subscriber.error(error),
      complete: () => subscriber.complete(),
    });
    // What comes at once waits in the actor's mailbox, ahead of all that its first effects send.
    const hearing = events$.subscribe({ next: actor.send, error: (error) => subscriber.error(error) });
    actor.start();
    return () => {
      hearing.unsubscribe();
      actor.stop();
      setBusy?.(actor, false);
    };
  });

const pathOf = (value: StateValue): string =>
  typeof value === "string"
    ? value
    : Object.entries(value)
        .map(([key, inner = ""]) => `${key}.${pathOf(inner)}`)
        .join();

/** Only an inspector sees the states that an actor passes straight through, which a drawing of its path needs. */
function inspector(moved: (transition: Transition) => void): (inspected: InspectionEvent) => void {
  let last: string | undefined;
  return (inspected) => {
    if (!("snapshot" in inspected) || !isMachineSnapshot(inspected.snapshot)) return;
    const { value, context, machine, tags, status } = inspected.snapshot;
    const state = pathOf(value);
    if (state === last) return;
    last = state;
    moved({
      taskId: context.taskId,
      machine: machine.id,
      callId: context.call?.id,
      event: inspected.event.type,
      via: labelsTaken(inspected),
      state,
      tags: (status === "done" ? [...tags, "done"] : [...tags]) as Tag[],
    });
  };
}
