import { lastValueFrom, NEVER, type Observable, of } from "rxjs";
import { type Implementations, provideEffects, SLOT_GRANTED, type StopEvent } from "../effects.ts";
import { observe, type Supervisor } from "../observe.ts";
import { type DeliveryEnded, deliveryEffects, deliveryMachine } from "./machine.ts";

type Effects = Implementations<typeof deliveryEffects>;

const nothing = async () => undefined;

/**
 * Delivers changes that have no task to go back to: a batch's rows, a worker's changes, or a restore.
 * The steps that are left out do nothing. Rejects if one of them does.
 */
export async function deliver(
  steps: Pick<Effects, "merge" | "apply"> & Partial<Effects>,
  { taskId = "", stops$, ...supervisor }: Supervisor & { taskId?: string; stops$?: Observable<StopEvent> } = {},
): Promise<DeliveryEnded> {
  const errors: unknown[] = [];
  const effects: Effects = {
    ...{ check: nothing, catchUp: nothing, setUpCopy: nothing, verify: nothing, setUpTarget: nothing },
    askForReview: nothing,
    verdict: () => NEVER,
    ship: nothing,
    slot: () => of(SLOT_GRANTED),
    snapshot: async () => ({ next: "merge" }),
    sendBack: async () => false,
    crash: ({ error }) => errors.push(error),
    ...steps,
  };
  const machine = deliveryMachine.provide(provideEffects(deliveryEffects, effects, (): [] => []));
  const ended = await lastValueFrom(observe(machine, { taskId }, supervisor, stops$));
  if (errors.length > 0) throw errors[0];
  return ended;
}
