import { labelsTaken } from "@troupe/machines/charts";
import { type Program, UsageError, type WorkflowHost } from "@troupe/protocol";
import {
  type AnyActorRef,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  fromPromise,
  type InspectionEvent,
  type StateValue,
} from "xstate";
import { STEP_KINDS, stepOf } from "../steps.ts";
import { located } from "./module.ts";

/** By its shape, since it may come from the project's own copy of XState. */
const isMachine = (value: unknown): value is AnyStateMachine =>
  typeof value === "object" && value !== null && "provide" in value && "root" in value;

export function asMachine(file: string, value: unknown): AnyStateMachine {
  if (isMachine(value)) return value;
  throw new UsageError(`${file}: expected a machine from XState 5's createMachine.`);
}

/** The path of each active state that has no children. */
const leavesOf = (value: StateValue): string[] =>
  typeof value === "string"
    ? [value]
    : Object.entries(value).flatMap(([key, inner = {}]) => {
        const leaves = leavesOf(inner);
        return leaves.length > 0 ? leaves.map((leaf) => `${key}.${leaf}`) : [key];
      });

/** The machine, and every machine that it names as an actor, with the steps as actors. */
function withSteps(machine: AnyStateMachine, take: WorkflowHost["step"]): AnyStateMachine {
  const inner = Object.entries(machine.implementations.actors).flatMap(([name, logic]) =>
    isMachine(logic) ? [[name, withSteps(logic, take)]] : [],
  );
  const steps = STEP_KINDS.map((kind) => [
    kind,
    fromPromise(async ({ input, signal }) => {
      const { step, shown } = stepOf(kind, input);
      return take(step, { ...shown, signal });
    }),
  ]);
  return machine.provide({ actors: Object.fromEntries([...inner, ...steps]) });
}

export const machineProgram =
  (file: string, machine: AnyStateMachine): Program =>
  (host, args, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const fail = (error: unknown) => reject(new Error(located(file, error)));

      // Leaving a state cancels its step. The end of a run stops the actor too, but its steps go on after a resume.
      const take: WorkflowHost["step"] = (step, shown = {}) => {
        const cancel = new AbortController();
        shown.signal?.addEventListener("abort", () => signal.aborted || cancel.abort());
        return host.step(step, { ...shown, signal: cancel.signal });
      };

      const timers = new Set<AbortController>();
      const clock = {
        setTimeout(fire: () => void, ms: number) {
          const timer = new AbortController();
          timers.add(timer);
          take({ kind: "sleep", ms }, { signal: timer.signal })
            .then(() => timers.delete(timer) && fire())
            .then(failIfStuck, fail);
          return timer;
        },
        clearTimeout: (timer: AbortController) => timers.delete(timer) && timer.abort(),
      };

      let last: string | undefined;
      // Only an inspector sees the states that the machine passes straight through.
      const inspect = (inspected: InspectionEvent) => {
        if (inspected.actorRef.sessionId !== inspected.rootId || !("snapshot" in inspected)) return;
        const state = leavesOf((inspected.snapshot as AnyMachineSnapshot).value ?? {}).join(",");
        if (state && state !== last) host.moved(state, inspected.event.type, labelsTaken(inspected));
        last = state;
      };

      const actor = createActor(withSteps(machine, take), { input: args, clock, inspect });

      function failIfStuck() {
        const { status, children }: AnyMachineSnapshot = actor.getSnapshot();
        const isBusy = Object.values<AnyActorRef | undefined>(children).some(
          (child) => child?.getSnapshot().status === "active",
        );
        if (status !== "active" || isBusy || timers.size > 0) return;
        fail(new Error(`The machine waits in "${last}", where no step or delay can move it on.`));
      }

      actor.subscribe({
        next: () => void setImmediate(failIfStuck),
        error: fail,
        complete: () => (signal.aborted ? reject(signal.reason) : resolve(actor.getSnapshot().output)),
      });
      signal.addEventListener("abort", () => actor.stop(), { once: true });
      actor.start();
    });
