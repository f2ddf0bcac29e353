import type { Fleet } from "@troupe/server";
import { useApp } from "../context.ts";
import { useResource } from "../hooks.ts";
import { Banner } from "../parts/states.tsx";

const REFRESH_MS = 2000;

/** Says why work may stand still: no worker is alive, or one died while it had rows of this batch. */
export function FleetNotice({ batchId }: { batchId?: string }) {
  const { t, api } = useApp();
  const { data: fleet } = useResource<Fleet | null>(api, "fleet", REFRESH_MS);
  if (!fleet) return null;
  const dead = fleet.dead.filter(({ jobs }) => jobs.some(({ row }) => row && row.batchId === batchId));
  return (
    <>
      {dead.length > 0 && (
        <Banner>
          {t.workers.diedWithRows(dead.map(({ id }) => id))} <a href="#/workers">{t.nav.workers}</a>
        </Banner>
      )}
      {fleet.workers.length === 0 && (
        <Banner>
          {t.workers.noneAlive} <code>troupe worker --redis {fleet.address}</code>
        </Banner>
      )}
    </>
  );
}
