import { ApprovalGroup } from "@troupe/protocol";
import type { Recording } from "@troupe/view";
import { createContext } from "react";
import type { Groups } from "../compose/choices.tsx";
import { useApp } from "../context.ts";
import { useStored } from "../stored.ts";

/** What the tree on the page may do without asking: in the run under way, or else in the next. */
export const AllowContext = createContext<Groups>({ value: [], onChange() {} });

const Allowed = ApprovalGroup.array();

/** The journal has the groups of the latest run. A change to them waits in the tab until a run takes it up. */
export function useAllow({ rootId, head, events }: Recording, held: boolean): Groups {
  const { project } = useApp();
  const lastRun = events.findLast(({ type }) => type === "run.started");
  const [changed, onChange] = useStored(`allow ${rootId} ${lastRun?.at}`, Allowed);
  if (held) return { value: head.allow ?? [], onChange() {}, locked: true };
  return { value: changed ?? head.allow ?? project?.defaults.allow ?? [], onChange };
}
