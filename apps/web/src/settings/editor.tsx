import { type ReactNode, type SubmitEvent, useState } from "react";
import * as z from "zod";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Banner, explain } from "../parts/states.tsx";
import { useStored } from "../stored.ts";

const Fields = z.record(z.string(), z.string());
export type Fields = z.infer<typeof Fields>;

interface Bound {
  value: string;
  onChange(event: { target: { value: string } }): void;
}

interface Props {
  /** What is typed is kept under this until it is saved or dropped. */
  id: string;
  title: string;
  initial: Record<string, string | undefined>;
  onSave(fields: Fields): Promise<unknown>;
  onRemove?(): Promise<unknown>;
  onClose(): void;
  children(bound: (name: string) => Bound): ReactNode;
}

/** A dialog that edits one entry of a list in the settings. */
export function Editor({ id, title, initial, onSave, onRemove, onClose, children }: Props) {
  const { t } = useApp();
  const [written, setWritten] = useStored(id, Fields);
  const [error, setError] = useState<unknown>();
  const fields = {
    ...Object.fromEntries(Object.entries(initial).map(([name, text = ""]) => [name, text])),
    ...written,
  };
  const bound = (name: string): Bound => ({
    value: fields[name] ?? "",
    onChange: ({ target }) => setWritten({ ...written, [name]: target.value }),
  });
  function finish() {
    setWritten(undefined);
    onClose();
  }
  function submit(event: SubmitEvent) {
    event.preventDefault();
    onSave(fields).then(finish, setError);
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form id="editor" className="card" onSubmit={submit}>
        {children(bound)}
      </form>
      {error !== undefined && <Banner failed>{explain(error, t)}</Banner>}
      <footer>
        {onRemove && (
          <Button ref={clickGuard} icon="trash" onClick={() => onRemove().then(finish, setError)}>
            {t.settings.remove}
          </Button>
        )}
        <span className="spacer" />
        <Button onClick={finish}>{t.settings.cancel}</Button>
        <Button type="submit" form="editor" look="primary">
          {t.settings.save}
        </Button>
      </footer>
    </Dialog>
  );
}
