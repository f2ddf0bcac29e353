import type { Removal } from "@troupe/server";
import { useEffect, useState } from "react";
import { path } from "../api.ts";
import { useApp } from "../context.ts";
import { Button } from "./button.tsx";
import { clickGuard } from "./click-guard.ts";
import { Dialog } from "./dialog.tsx";
import { Pre } from "./scrolling.tsx";
import { Banner, explain, Loading } from "./states.tsx";

const MOST_NAMED = 8;

interface Props {
  kind: "tasks" | "batches";
  id: string;
  /** What the person knows it by, if that is not its id. */
  name?: string;
  onDeleted(): void;
}

function Losses({ title, names }: { title: string; names: string[] }) {
  const { t } = useApp();
  if (names.length === 0) return null;
  const more = names.length > MOST_NAMED ? [t.deleting.more(names.length - MOST_NAMED)] : [];
  return (
    <>
      <Banner>{title}</Banner>
      <Pre>{[...names.slice(0, MOST_NAMED), ...more].join("\n")}</Pre>
    </>
  );
}

/** It asks the server what would be lost, and forces the deletion only once it has shown that. */
function DeleteDialog({ kind, id, name, onDeleted, onClose }: Props & { onClose(): void }) {
  const { t, api } = useApp();
  const route = path`${kind}/${id}`;
  const [losses, setLosses] = useState<Removal>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void api.send<Removal>(route, { dryRun: true }, "DELETE").then(setLosses, setError), [api, route]);
  const force = losses !== undefined && losses.unmerged.length + losses.ignored.length > 0;
  async function remove() {
    const outcome = await api.send<Removal>(route, { force }, "DELETE");
    if (!outcome.removed) return setLosses(outcome);
    onClose();
    onDeleted();
  }
  return (
    <Dialog title={t.deleting.title(id)} onClose={onClose}>
      {name && <strong>{name}</strong>}
      <p>{t.deleting.hint[kind]}</p>
      {!losses && error === undefined && <Loading />}
      {losses && <Losses title={t.deleting.unmerged[kind]} names={losses.unmerged} />}
      {losses && <Losses title={t.deleting.ignored} names={losses.ignored} />}
      {error !== undefined && <Banner failed>{explain(error, t)}</Banner>}
      <footer>
        <Button onClick={onClose}>{t.deleting.keep}</Button>
        {losses && (
          <Button key={`${force}`} ref={clickGuard} className="danger" onClick={() => remove().catch(setError)}>
            {force ? t.deleting.force : t.deleting.confirm}
          </Button>
        )}
      </footer>
    </Dialog>
  );
}

export function Delete({ disabled, ...props }: Props & { disabled: boolean }) {
  const { t } = useApp();
  const [asking, setAsking] = useState(false);
  const label = t.deleting.open(props.id);
  return (
    <>
      <Button look="quiet" icon="trash" label={label} disabled={disabled} onClick={() => setAsking(true)} />
      {asking && <DeleteDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}
