import type { Summary } from "@troupe/protocol";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { cachedOf, costOf, Figure, Status, tokensOf } from "../parts/status.tsx";
import { TopBar } from "../parts/top-bar.tsx";
import type { Scene } from "./scene.ts";
import { useSteering } from "./steering.ts";

const EXPORTS = { html: "html", markdown: "md" } as const;

function Export({ taskId }: { taskId: string }) {
  const { t, api, attempt } = useApp();
  async function download(format: keyof typeof EXPORTS) {
    const response = await api.fetch(path`tasks/${taskId}/export?format=${format}`);
    const href = URL.createObjectURL(new Blob([await response.blob()], { type: `text/${format}` }));
    Object.assign(document.createElement("a"), { href, download: `${taskId}.${EXPORTS[format]}` }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <>
      <Button look="quiet" icon="download" label={t.task.export} popoverTarget="exports" />
      <div className="menu" id="exports" popover="auto">
        {(["html", "markdown"] as const).map((format) => (
          <Button key={format} look="quiet" popoverTarget="exports" onClick={() => attempt(() => download(format))}>
            {t.task.exports[format]}
          </Button>
        ))}
      </div>
    </>
  );
}

export function Header({ scene, present, onInbox }: { scene: Scene; present: Summary; onInbox(): void }) {
  const { t, readOnly, attempt } = useApp();
  const steering = useSteering(scene);
  const { title, status, usage } = scene.root;
  const waits = present.waiting.length;
  return (
    <TopBar section="tasks" title={waits > 0 ? `(${waits}) ${title}` : title}>
      <h1 title={title}>{title}</h1>
      <Status status={status} />
      <span className="spacer" />
      <dl className="figures wide">
        <Figure name={t.figures.requests} value={usage.requests} />
        <Figure name={t.figures.tokens} value={tokensOf(usage)} />
        <Figure name={t.figures.cached} value={cachedOf(usage)} />
        <Figure name={t.figures.cost} value={costOf(usage)} />
      </dl>
      {waits > 0 && (
        <Button className="attention wide" icon="blocked" onClick={onInbox}>
          {t.task.needsYou(waits)}
        </Button>
      )}
      {!readOnly && scene.held && (
        <Button ref={clickGuard} icon="stop" onClick={() => attempt(() => steering.cancel(present.id))}>
          {t.task.stop}
        </Button>
      )}
      {!readOnly && !scene.held && present.status !== "completed" && (
        <Button ref={clickGuard} icon="play" onClick={() => attempt(steering.resume)}>
          {present.status === "over_budget" ? t.task.raise : t.task.resume}
        </Button>
      )}
      {!readOnly && <Export taskId={present.id} />}
    </TopBar>
  );
}
