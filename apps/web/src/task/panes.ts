import { createContext, useContext } from "react";
import type { Actor } from "./scene.ts";

/** How one pane of a task's page leads to another. */
export interface Panes {
  /** Selects a task, and shows one of its tabs at present. */
  show(taskId: string, tab: "chat" | "request" | "changes"): void;
  /** Selects a task, and shows the chart of one of its actors. */
  zoom(taskId: string, actor: Actor): void;
  /** Shows the moment of an event. */
  goTo(seq: number): void;
}

export const PanesContext = createContext<Panes>({ show() {}, zoom() {}, goTo() {} });
export const usePanes = (): Panes => useContext(PanesContext);
