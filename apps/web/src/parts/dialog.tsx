import type { ReactNode } from "react";
import { useApp } from "../context.ts";
import { Button } from "./button.tsx";

/** Closing it before it leaves the page gives the focus back to what opened it. */
function open(dialog: HTMLDialogElement | null) {
  dialog?.showModal();
  return () => dialog?.close();
}

export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }) {
  const { t } = useApp();
  return (
    <dialog ref={open} onClose={onClose} aria-label={title}>
      <h2>{title}</h2>
      {children}
      <Button look="quiet" className="dismiss" icon="close" label={t.close} onClick={onClose} />
    </dialog>
  );
}
