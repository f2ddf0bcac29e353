import { join } from "node:path";
import { newId, type Tasks } from "@troupe/engine";
import { KeyedLock, rootIdOf, type TroupeEvent } from "@troupe/protocol";
import { merge, Subject } from "rxjs";
import type { Sessions } from "./api.ts";
import { Deltas } from "./deltas.ts";
import { Publisher } from "./relay.ts";
import { type SessionServices, sessionFor } from "./session.ts";

export function openSessions(
  tasks: Tasks,
  batches: SessionServices["batches"],
  home: string,
  closed: AbortSignal,
): Sessions {
  const warnings$ = new Subject<TroupeEvent>();
  const services: SessionServices = {
    tasks: { ...tasks, events$: merge(tasks.events$, warnings$) },
    batches,
    deltas: new Deltas(),
    relay: join(home, "live"),
    lock: new KeyedLock(),
    closed,
    warn: (taskId, message) => warnings$.next({ type: "warning", taskId, message }),
  };
  const publisher = new Publisher(services.relay, services.deltas);
  tasks.events$.subscribe((event) => {
    services.deltas.add(event);
    publisher.notice(event);
  });
  return {
    createSession: (id = newId(Math.random)) => sessionFor(services, id, { isNew: true }),
    openSession: (taskId) => sessionFor(services, rootIdOf(taskId), { isNew: false }),
  };
}
