import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Banner } from "../parts/states.tsx";
import type { Scene } from "./scene.ts";
import { useSteering } from "./steering.ts";

/** Files cannot be taken back under a tree that is running. */
export function StopFirst({ scene, onError }: { scene: Scene; onError(error: unknown): void }) {
  const { t } = useApp();
  const steering = useSteering(scene);
  if (!scene.held) return null;
  return (
    <Banner>
      {t.rewind.stopFirst}
      <Button ref={clickGuard} icon="stop" onClick={() => steering.cancel(scene.tree.rootId).catch(onError)}>
        {t.task.stop}
      </Button>
    </Banner>
  );
}
