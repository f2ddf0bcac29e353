import { ApprovalGroup } from "@troupe/protocol";
import type { Recording } from "@troupe/view";
import { createContext, useState } from "react";
import type { Groups } from "../compose/choices.tsx";
import { useApp } from "../context.ts";

/** What the tree on the page may do without asking: in the run under way, or else in the next. */
export const AllowContext = createContext<Groups>({ value: [], onChange() {} });

function stored(key: string): ApprovalGroup[] | undefined {
  try {
    return ApprovalGroup.array().parse(JSON.parse(sessionStorage.getItem(key) ?? ""));
  } catch {
    return undefined;
  }
}

function store(key: string, groups: ApprovalGroup[]): void {
  try {
    sessionStorage.setItem(key, JSON.stringify(groups));
  } catch {
    // A frame may be allowed no storage. The choice then lasts until a reload.
  }
}

/** The journal has the groups of the latest run. A change to them waits in the tab until a run takes it up. */
export function useAllow({ rootId, head, events }: Recording, held: boolean): Groups {
  const { project } = useApp();
  const [changed, setChanged] = useState<{ key: string; groups: ApprovalGroup[] }>();
  if (held) return { value: head.allow ?? [], onChange() {}, locked: true };
  const key = `troupe-allow ${rootId} ${events.findLast(({ type }) => type === "run.started")?.at}`;
  return {
    value: (changed?.key === key ? changed.groups : stored(key)) ?? head.allow ?? project?.defaults.allow ?? [],
    onChange(groups) {
      store(key, groups);
      setChanged({ key, groups });
    },
  };
}
