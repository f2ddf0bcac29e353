import { type MapNode, nodesIn, titleOf } from "@troupe/view";
import { memo } from "react";
import { useApp, type Words } from "../context.ts";
import type { Scene } from "../task/scene.ts";
import { Card, toneOf } from "./cards.tsx";

/** Of those that need a look, this many get a card. */
const MOST_CARDS = 3;

/** The keyboard reaches every task through the timeline, so hundreds of tiles are no stops for Tab. */
const Tile = memo((props: { taskId: string; name: string; tone: string; selected: boolean }) => (
  // biome-ignore lint/a11y/useAnchorContent: it has a label
  <a
    className="tile"
    href={`#/tasks/${props.taskId}`}
    tabIndex={-1}
    title={props.name}
    aria-label={props.name}
    data-tone={props.tone}
    data-selected={props.selected}
  />
));

function tileOf(node: MapNode, selected: string, t: Words) {
  const isAgent = node.type === "agent";
  const state = isAgent && node.doing ? t.doing[node.doing.reason] : t.status[isAgent ? node.task.status : node.status];
  const name = [titleOf(node), state, isAgent && node.work && t.map.work[node.work]].filter(Boolean).join(" · ");
  const taskId = isAgent ? node.task.id : node.taskId;
  return <Tile key={node.key} {...{ taskId, name }} tone={toneOf(node)} selected={node.key === selected} />;
}

/** Too many for cards: a tile for each and for all below it, and cards for the selected one and those in trouble. */
export function Crowd({ scene, nodes }: { scene: Scene; nodes: MapNode[] }) {
  const { t } = useApp();
  const families = nodes.map(nodesIn);
  const all = families.flat();
  const tones = all.map(toneOf);
  const having = (tone: string) => all.filter((_, index) => tones[index] === tone);
  const urgent = [...having("person"), ...having("failed")].slice(0, MOST_CARDS);
  const selected = all.filter((node) => node.key === scene.task.id && !urgent.includes(node));
  return (
    <div className="crowd">
      <div className="tiles">
        {families.map((family) => {
          const tiles = family.map((node) => tileOf(node, scene.task.id, t));
          return tiles.length > 1 ? <span key={family[0]?.key}>{tiles}</span> : tiles[0];
        })}
      </div>
      <ul className="legend">
        {Object.entries(t.map.tones).map(([tone, name]) => {
          const { length } = having(tone);
          return (
            length > 0 && (
              <li key={tone} data-tone={tone}>
                <b>{length}</b> {name}
              </li>
            )
          );
        })}
      </ul>
      {[...selected, ...urgent].map((node) => (
        <Card key={node.key} {...{ scene, node }} />
      ))}
    </div>
  );
}
