import type { Restored } from "@troupe/server";
import { useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Pre } from "../parts/scrolling.tsx";
import { Banner, explain } from "../parts/states.tsx";
import type { Scene } from "./scene.ts";
import { StopFirst } from "./stop-first.tsx";

interface Props {
  scene: Scene;
  point: { seq: number } | { to: number };
  onClose(): void;
}

export function RestoreDialog({ scene, point, onClose }: Props) {
  const { task, tree, held } = scene;
  const { t, api } = useApp();
  const [conversation, setConversation] = useState(false);
  const [done, setDone] = useState<Restored & { step: "restored" | "undone" }>();
  const [error, setError] = useState<unknown>();
  const restore = ({ taskId, ...options }: NonNullable<Restored["undo"]>) => {
    setError(undefined);
    const step = done?.step === "restored" ? "undone" : "restored";
    return api
      .send<Restored>(path`tasks/${taskId}/restore`, options)
      .then((restored) => setDone({ ...restored, step }), setError);
  };
  const undo = done?.undo;
  const words = done && t.rewind[done.step];
  return (
    <Dialog title={words?.title ?? t.rewind.restoreTitle(task.id)} onClose={onClose}>
      <p role="status">{done ? words?.files(done.files.length) : t.rewind.restoreHint}</p>
      {done && done.files.length > 0 && <Pre>{done.files.map((file) => file.path).join("\n")}</Pre>}
      {done && done.conflicts.length > 0 && <Banner>{t.rewind.conflicts(done.conflicts.join(", "))}</Banner>}
      {done?.left && <Banner>{t.rewind.left(done.left.join(", "))}</Banner>}
      {done?.duringCommands && <Banner>{t.rewind.duringCommands(done.duringCommands.join(", "))}</Banner>}
      {!done && task.id === tree.rootId && (
        <label className="check">
          <input type="checkbox" checked={conversation} onChange={({ target }) => setConversation(target.checked)} />
          {t.rewind.conversation}
        </label>
      )}
      <StopFirst scene={scene} onError={setError} />
      {error !== undefined && <Banner failed>{explain(error, t)}</Banner>}
      <footer>
        {undo && (
          <Button ref={clickGuard} onClick={() => restore(undo)}>
            {words?.reverse}
          </Button>
        )}
        <Button
          ref={clickGuard}
          look="primary"
          disabled={held && !done}
          onClick={done ? onClose : () => restore({ taskId: task.id, ...point, conversation })}
        >
          {done ? t.rewind.done : t.rewind.restore}
        </Button>
      </footer>
    </Dialog>
  );
}
