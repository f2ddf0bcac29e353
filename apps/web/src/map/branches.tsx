import { addUsage, NO_USAGE } from "@troupe/protocol";
import { type AgentNode, isCrowded, type MapGroup, type MapNode, progressText, type Work } from "@troupe/view";
import { type ReactNode, useState } from "react";
import { useApp, type Words } from "../context.ts";
import type { Scene } from "../task/scene.ts";
import { Card, Spent } from "./cards.tsx";
import { Crowd } from "./crowd.tsx";

export const WORK_TONES: Record<Work, string> = {
  merged: "done",
  edited: "done",
  shipped: "done",
  held: "person",
  sentBack: "person",
  unmerged: "failed",
  discarded: "queue",
};

/** One row beside a parent's line. With an `edge` the line branches off to it. */
interface Row {
  key: string;
  content: ReactNode;
  edge?: { label?: string; tone?: string; awaited?: boolean; arrow?: "in" | "out" };
}

const awaiting = (label: string): Row["edge"] => ({ awaited: true, label, tone: "model", arrow: "out" });

function edgeOf(node: MapNode, t: Words): Row["edge"] {
  const { awaited } = node;
  const work = node.type === "agent" && node.work;
  if (!work) return awaited ? awaiting(t.map.awaited) : {};
  const tone = WORK_TONES[work];
  return { awaited, label: t.map.work[work], tone, arrow: awaited ? "out" : tone === "done" ? "in" : undefined };
}

function headingOf({ kind, title, stages }: MapGroup, t: Words): string | undefined {
  const { length } = stages.flat();
  if (kind === "phase") return title ?? t.workflow.steps;
  if (kind === "calls") return t.map.calls;
  return kind !== "toCome" && length > 1 ? t.map[kind](length) : undefined;
}

/** What a reused step cost is no part of its phase's cost. */
const spentIn = ({ stages }: MapGroup) =>
  stages
    .flat()
    .flatMap((node) => (node.type === "agent" && !node.step?.reused ? node.task.usage : []))
    .reduce((sum, usage) => addUsage(sum, usage), NO_USAGE);

/** All that works for one agent, from the earliest down. `size` counts the agents of the whole run. */
export function Branches({ scene, parent, size }: { scene: Scene; parent: AgentNode; size: number }) {
  const { t } = useApp();
  const [expanded, setExpanded] = useState<readonly number[]>([]);

  function rowsOf(group: MapGroup, index: number): Row[] {
    const { kind, title, phase, stages } = group;
    if (kind === "toCome") return [{ key: `${index}`, edge: {}, content: <h3 className="to-come">{title}</h3> }];
    const [nodes, heading] = [stages.flat(), headingOf(group, t)];
    const crowded = isCrowded(group, size);
    const asTiles = crowded && !expanded.includes(index);
    const toggle = () => setExpanded(asTiles ? [...expanded, index] : expanded.filter((other) => other !== index));
    const header = (
      <header>
        <h3 className={phase ? "subject phase" : "subject"}>{heading}</h3>
        {phase && nodes.length > 0 && <span>{progressText(phase, t.workflow)}</span>}
        {phase && <Spent usage={spentIn(group)} />}
        {crowded && (
          <button type="button" onClick={toggle}>
            {asTiles ? t.map.expand : t.map.collapse}
          </button>
        )}
      </header>
    );
    const head = heading === undefined && !crowded ? [] : [{ key: `${index}`, content: header }];
    if (asTiles) {
      const waits = nodes.filter(({ awaited }) => awaited).length;
      const edge = waits > 0 ? awaiting(`${t.map.awaited} ${waits}`) : {};
      return [...head, { key: `${index} tiles`, edge, content: <Crowd {...{ scene, nodes }} /> }];
    }
    const overlaps = stages.some(({ length }) => length > 1);
    const then = (at: number) =>
      at > 0 && overlaps ? [{ key: `${index} ${at}`, content: <header>{t.map.next}</header> }] : [];
    return [...head, ...stages.flatMap((stage, at) => [...then(at), ...stage.map(rowOf)])];
  }

  const rowOf = (node: MapNode): Row => ({
    key: node.key,
    edge: edgeOf(node, t),
    content: (
      <div>
        <Card {...{ scene, node }} />
        {node.type === "agent" && <Branches {...{ scene, size }} parent={node} />}
      </div>
    ),
  });

  const rows = parent.groups.flatMap(rowsOf);
  if (rows.length === 0) return null;
  const lastAwaited = rows.findLastIndex(({ edge }) => edge?.awaited);
  const lastJoined = rows.findLastIndex(({ edge }) => edge);
  /** How the parent's line looks as it comes to a row. It is strong as far as the last one that the parent waits for. */
  const lineTo = (index: number) => (index > lastJoined ? "none" : index <= lastAwaited ? "awaited" : "plain");
  return (
    <ol className="branches" data-line={lineTo(0)} data-headed={!rows[0]?.edge}>
      {rows.map(({ key, content, edge }, index) => (
        <li key={key} data-above={lineTo(index)} data-below={lineTo(index + 1)}>
          {edge && (
            <span className="edge" data-tone={edge.tone} data-arrow={edge.arrow}>
              {edge.label && <span>{edge.label}</span>}
            </span>
          )}
          {content}
        </li>
      ))}
    </ol>
  );
}
