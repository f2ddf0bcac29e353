// The `needs` column, which makes the rows a graph with no cycle.
import type { Ledger } from "./ledger.ts";
import { hasSucceeded, type RowSpec } from "./row.ts";

type Node = Pick<RowSpec, "id" | "needs">;

export class CycleError extends Error {
  /** Each needs the next, and the last is the first again. */
  readonly ids: string[];

  constructor(ids: string[]) {
    super(`Rows need each other in a circle: ${ids.map((id) => JSON.stringify(id)).join(" → ")}.`);
    this.ids = ids;
  }
}

/** These rows and all that they need, each after what it needs and otherwise in the order given. */
export function inNeedsOrder<Row extends Node>(rows: ReadonlyMap<string, Row>, ids: Iterable<string> = rows.keys()) {
  const sorted = new Map<string, Row>();
  // A chain of rows may be longer than the call stack is deep.
  const path: { row: Row; next: number }[] = [];
  const onPath = new Set<string>();
  function enter(id: string): void {
    const row = rows.get(id);
    if (!row || sorted.has(id)) return;
    if (onPath.has(id)) throw new CycleError([...[...onPath].slice([...onPath].indexOf(id)), id]);
    onPath.add(id);
    path.push({ row, next: 0 });
  }
  for (const id of ids) {
    enter(id);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const need = top.row.needs?.[top.next++];
      if (need !== undefined) enter(need);
      else {
        sorted.set(top.row.id, top.row);
        onPath.delete(top.row.id);
        path.pop();
      }
    }
  }
  return [...sorted.values()];
}

/** The rows whose changes lie under this one's, lowest first. One in another workspace gives it only its result. */
export const rowsUnder = <Row extends Node & Pick<RowSpec, "workspace">>(rows: ReadonlyMap<string, Row>, row: Row) =>
  inNeedsOrder(rows, row.needs ?? []).filter(({ workspace }) => workspace === row.workspace);

/** Whether all that the row needs has succeeded. A row that has started once does not wait again. */
export async function isReady(ledger: Ledger, rowId: string): Promise<boolean> {
  const { needs = [], builtOn } = (await ledger.row(rowId)) ?? {};
  return builtOn !== undefined || (await Promise.all(needs.map((id) => ledger.row(id)))).every(hasSucceeded);
}

/** The rows of this run that can start now that this one has ended. */
export async function readyAfter(ledger: Ledger, rowId: string): Promise<string[]> {
  const ready: string[] = [];
  for (const id of await ledger.dependents(rowId)) if (await isReady(ledger, id)) ready.push(id);
  return ready;
}
