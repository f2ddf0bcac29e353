import type { BatchSummary } from "@troupe/server";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp, type Words } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Dialog } from "../parts/dialog.tsx";

/** What the batch's next run changes outside the rows' own copies. */
export const deliveryOf = ({ applies, workspaces, branch, pushes }: BatchSummary, t: Words): string[] => [
  ...(applies ? [t.batch.willApply(workspaces.join(", "))] : []),
  ...(branch === undefined ? [] : [(pushes ? t.batch.willPush : t.batch.willShip)(branch)]),
];

interface Props {
  batch: BatchSummary;
  /** One row, in place of all that have not succeeded. */
  rowId?: string;
  onStarted(): void;
}

/** A retry that would write to a folder or a branch says so first. */
export function Retry({ batch, rowId, onStarted }: Props) {
  const { t, api, attempt } = useApp();
  const [asking, setAsking] = useState(false);
  const name = rowId === undefined ? t.batch.retry : t.batch.row.retry;
  const delivery = deliveryOf(batch, t);
  async function retry({ merges }: { merges: boolean }) {
    const only = rowId === undefined ? undefined : [rowId];
    setAsking(false);
    if (await attempt(() => api.send(path`batches/${batch.id}/retry`, { only, apply: merges && undefined })))
      onStarted();
  }
  return (
    <>
      <Button
        ref={clickGuard}
        icon={rowId === undefined ? "play" : undefined}
        onClick={() => (delivery.length > 0 ? setAsking(true) : retry({ merges: false }))}
      >
        {name}
      </Button>
      {asking && (
        <Dialog title={name} onClose={() => setAsking(false)}>
          {delivery.map((text) => (
            <p key={text}>{text}</p>
          ))}
          <footer>
            <Button ref={clickGuard} onClick={() => retry({ merges: false })}>
              {batch.applies ? t.batch.retryOnly : t.batch.row.retry}
            </Button>
            {batch.applies && (
              <Button ref={clickGuard} look="primary" onClick={() => retry({ merges: true })}>
                {t.batch.retryAndApply}
              </Button>
            )}
          </footer>
        </Dialog>
      )}
    </>
  );
}
