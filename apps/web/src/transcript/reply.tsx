import { parentIdOf } from "@troupe/protocol";
import { useContext, useState } from "react";
import { Allow } from "../compose/choices.tsx";
import { Composer } from "../compose/composer.tsx";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Banner } from "../parts/states.tsx";
import { AllowContext } from "../task/allow.ts";
import type { Scene } from "../task/scene.ts";
import { useSteering } from "../task/steering.ts";

/** The box for a message. A draft stays with the task that it was begun for, until its writer names another. */
export function Reply({ scene }: { scene: Scene }) {
  const { t, attempt } = useApp();
  const steering = useSteering(scene);
  const allow = useContext(AllowContext);
  const { task, recording } = scene;
  // A subtask that has ended can be continued only by its parent.
  const isClosed = (id: string) => id !== recording.rootId && recording.head.tasks.get(id)?.ending !== undefined;
  const inView = isClosed(task.id) ? recording.rootId : task.id;
  const [hasDraft, setHasDraft] = useState(false);
  const [to, setTo] = useState(inView);
  if (!hasDraft && to !== inView) setTo(inView);
  if (recording.head.tasks.get(to)?.workflow) {
    return (
      <div className="no-reply">
        <p className="note">{t.chat.noMessages}</p>
        <Allow {...allow} />
      </div>
    );
  }
  return (
    <>
      {to !== inView && (
        <Banner>
          {isClosed(to) ? t.chat.addresseeEnded(to) : t.chat.addressee(to)}
          <Button onClick={() => setTo(inView)}>{t.chat.readdress(inView)}</Button>
        </Banner>
      )}
      <div className="reply">
        <Composer
          label={t.chat.message(to)}
          action={t.chat.send}
          taskId={recording.rootId}
          onDraft={setHasDraft}
          onSubmit={(...said) => steering.say(to, ...said)}
        >
          <Allow {...allow} />
        </Composer>
        {parentIdOf(task.id) !== undefined && !task.ending && !task.cancelled && (
          <Button
            key={task.id}
            ref={clickGuard}
            icon="stop"
            label={t.chat.cancel(task.id)}
            onClick={() => attempt(() => steering.cancel(task.id))}
          />
        )}
      </div>
    </>
  );
}
