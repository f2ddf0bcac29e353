import { type ReactNode, useState } from "react";
import { useApp } from "../context.ts";
import { Button } from "../parts/button.tsx";
import { clickGuard } from "../parts/click-guard.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Patch } from "../parts/patch.tsx";

/** One try at a job. */
export interface Candidate {
  id: string;
  /** How it went: its status, check or cost. */
  facts: ReactNode;
  result: string;
  /** The route of its patch, if it has one. */
  patch?: string;
  pickable: boolean;
}

interface Props<One> {
  candidates: One[];
  /** What picking does, in words. `others` are the rest of those in view, of which there is at least one. */
  effect(picked: One, others: One[]): string;
  onPick(picked: One, others: One[]): Promise<unknown>;
  confirmation?: string;
  onClose(): void;
}

export const idsOf = (candidates: Pick<Candidate, "id">[]): string => candidates.map(({ id }) => id).join(", ");

/** Tries side by side. A pick is about those in view alone, so one that arrives later is not added. */
export function Compare<One extends Candidate>({
  candidates: offered,
  effect,
  onPick,
  confirmation,
  onClose,
}: Props<One>) {
  const { t, attempt } = useApp();
  const [candidates] = useState(offered);
  const [shown, setShown] = useState(offered);
  const toggle = (one: One) => setShown(candidates.filter((other) => shown.includes(other) !== (other === one)));
  return (
    <Dialog title={t.compare.title} onClose={onClose}>
      {candidates.length > 2 && (
        <fieldset className="toggles" aria-label={t.compare.shown}>
          {candidates.map((one) => {
            const isShown = shown.includes(one);
            return (
              <button
                key={one.id}
                type="button"
                aria-pressed={isShown}
                disabled={isShown && shown.length <= 2}
                onClick={() => toggle(one)}
              >
                {one.id}
              </button>
            );
          })}
        </fieldset>
      )}
      <div className="compare">
        {shown.map((one) => {
          const others = shown.filter((other) => other !== one);
          const pick = async () => (await attempt(() => onPick(one, others), confirmation)) && onClose();
          return (
            <section key={one.id} aria-label={one.id}>
              <h3>{one.id}</h3>
              <div>{one.facts}</div>
              <Markdown text={one.result} />
              <div>{one.patch && <Patch route={one.patch} />}</div>
              <footer>
                <small>{one.pickable && effect(one, others)}</small>
                <Button ref={clickGuard} look="primary" disabled={!one.pickable} onClick={pick}>
                  {t.compare.pick}
                </Button>
              </footer>
            </section>
          );
        })}
      </div>
    </Dialog>
  );
}
