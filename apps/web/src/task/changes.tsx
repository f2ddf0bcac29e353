import { taskOf } from "@troupe/protocol";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { Patch } from "../parts/patch.tsx";
import { RestoreDialog } from "./restore.tsx";
import type { Scene } from "./scene.ts";

/** What the selected task has changed by now: all of it, or one checkpoint's part. */
export function Changes({ scene }: { scene: Scene }) {
  const { t } = useApp();
  const { head, rootId } = scene.recording;
  const { id, checkpoints, ending } = taskOf(head, scene.task.id);
  // Every restore is the root's checkpoint, whichever task it named.
  const restores = taskOf(head, rootId).checkpoints.filter(({ kind }) => kind === "restore");
  const [at, setAt] = useState(0);
  const [restoring, setRestoring] = useState(false);
  const route = at > 0 ? path`tasks/${id}/diff?at=${at}` : path`tasks/${id}/diff`;
  return (
    <div className="sheet">
      <div className="section-head">
        <select aria-label={t.changes.checkpoint} value={at} onChange={({ target }) => setAt(target.selectedIndex)}>
          <option value={0}>{t.changes.all}</option>
          {checkpoints.map(({ seq, label }, index) => (
            <option key={seq} value={index + 1}>
              {index + 1}. {label}
            </option>
          ))}
        </select>
        {checkpoints.length > 0 && (
          <Button icon="undo" onClick={() => setRestoring(true)}>
            {at > 0 ? t.rewind.restore : t.changes.undoAll}
          </Button>
        )}
      </div>
      <Patch key={`${checkpoints.length} ${restores.length} ${ending?.status}`} route={route} />
      {restoring && <RestoreDialog scene={scene} point={{ to: at }} onClose={() => setRestoring(false)} />}
    </div>
  );
}
