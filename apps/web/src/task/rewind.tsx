import { useContext, useState } from "react";
import * as z from "zod";
import { path } from "../api.ts";
import { Allow, type ModelChosen, ModelPicker } from "../compose/choices.tsx";
import { useApp } from "../context.ts";
import { navigate } from "../hooks.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Banner, explain } from "../parts/states.tsx";
import { useStored } from "../stored.ts";
import { AllowContext } from "./allow.ts";
import { RestoreDialog } from "./restore.tsx";
import type { Scene } from "./scene.ts";
import { StopFirst } from "./stop-first.tsx";

function ForkDialog({ scene, onClose }: { scene: Scene; onClose(): void }) {
  const { task, seq, held } = scene;
  const { t, api } = useApp();
  const [allow, setAllow] = useState(useContext(AllowContext).value);
  // A fork's message takes the place of those that the task had yet to read, such as its prompt at the start.
  const unread = task.queued.map(({ text }) => text).join("\n\n");
  const [message = unread, setMessage] = useStored(`fork ${task.id} ${unread}`, z.string());
  const label = !unread ? t.rewind.message : task.opening ? t.rewind.replacesUnread : t.rewind.replacesPrompt;
  const images = task.queued.flatMap(({ images = [] }) => images);
  const said = message.trim() && message !== unread ? { message: message.trim(), images } : {};
  const [model, setModel] = useState<ModelChosen>({});
  const [error, setError] = useState<unknown>();
  const fork = () =>
    api.send<{ id: string }>(path`tasks/${task.id}/fork`, { seq, allow, ...model, ...said }).then(({ id }) => {
      setMessage(undefined);
      navigate(`tasks/${id}`);
    }, setError);
  return (
    <Dialog title={t.rewind.forkTitle(task.id)} onClose={onClose}>
      <p>{t.rewind.forkHint}</p>
      <label className="stacked">
        {label}
        <textarea value={message} placeholder={unread} onChange={({ target }) => setMessage(target.value)} />
      </label>
      <div className="choices">
        <ModelPicker value={model} usual={task.model} onChange={setModel} />
        <Allow value={allow} onChange={setAllow} />
      </div>
      <StopFirst scene={scene} onError={setError} />
      {error !== undefined && <Banner failed>{explain(error, t)}</Banner>}
      <footer>
        <Button ref={clickGuard} look="primary" icon="fork" disabled={held} onClick={fork}>
          {t.rewind.startFork}
        </Button>
      </footer>
    </Dialog>
  );
}

/** Stands in for the composer while the past is in view. */
export function Rewind({ scene, onPresent }: { scene: Scene; onPresent(): void }) {
  const { t, readOnly, preferences } = useApp();
  const [dialog, setDialog] = useState<"fork" | "restore">();
  const close = () => setDialog(undefined);
  return (
    <div className="rewind">
      <time>{t.rewind.asOf(new Date(scene.at).toLocaleTimeString(preferences.language, { hourCycle: "h23" }))}</time>
      {!readOnly && (
        <Button icon="fork" onClick={() => setDialog("fork")}>
          {t.rewind.fork}
        </Button>
      )}
      {!readOnly && (
        <Button icon="undo" onClick={() => setDialog("restore")}>
          {t.rewind.restore}
        </Button>
      )}
      <Button look="quiet" icon="close" label={t.rewind.present} onClick={onPresent} />
      {dialog === "fork" && <ForkDialog scene={scene} onClose={close} />}
      {dialog === "restore" && <RestoreDialog scene={scene} point={{ seq: scene.seq }} onClose={close} />}
    </div>
  );
}
