import { charts } from "@troupe/machines/charts";
import { expect, it } from "vitest";

const INTRODUCTIONS = {
  task: "One actor a task, root or child. A resumed task starts in `deciding`, as every turn does.",
  "stream-parser": "One actor a request. It hears where blocks start and end; their deltas flow past it.",
  "tool-executor":
    "One actor a call. `suspended` leaves the call for the next run, and `proposed` leaves it to the task.",
  delivery:
    "One actor for each time that finished work is offered: by a root, a child, or all the rows that a batch applies.",
  batch: "One actor a run of a [batch](../batches.md). Each of its rows is a tree of the machines above.",
  workflow: "One actor a workflow, in place of `task`. Each of its steps has a tool executor.",
};

const idOf = (path) => path.replaceAll(".", "_") || "anyState";
const parentOf = (path) => path.split(".").slice(0, -1).join(".");

/** Mermaid nests a state where it is first named, so states are declared before any transition. */
const declarations = ({ initial, children }) => [
  ...children.flatMap((child) => [
    `state "${child.name}" as ${idOf(child.path)}`,
    ...(child.initial ? [`state ${idOf(child.path)} {`, ...declarations(child).map(indent), "}"] : []),
    ...(child.final ? [`${idOf(child.path)} --> [*]`] : []),
  ]),
  `[*] --> ${idOf(initial)}`,
];

const indent = (line) => `  ${line}`;

function mermaid({ root, transitions }) {
  const fromAnywhere = transitions.some(({ from }) => from === "") ? ['state "any state" as anyState'] : [];
  // Mermaid cannot draw an arrow from a state to its own child, so the label names the child.
  const arrows = transitions.map(({ from, to, label }) =>
    from !== "" && parentOf(to) === from
      ? `${idOf(from)} --> ${idOf(from)}: ${label}, to ${to.slice(from.length + 1)}`
      : `${idOf(from)} --> ${idOf(to)}${label && `: ${label}`}`,
  );
  return ["```mermaid", "stateDiagram-v2", ...[...declarations(root), ...fromAnywhere, ...arrows].map(indent), "```"];
}

it("has drawn the machines as they are (`npm run charts` redraws them)", async () => {
  const page = [
    "# Statecharts",
    "",
    "`npm run charts` draws this page from the machines in `machines/src`, and a test fails when it is stale.",
    "A label is an event, with its guard in brackets. [Architecture](architecture.md) tells how the machines are joined.",
    ...charts().flatMap((chart) => ["", `## ${chart.id}`, "", INTRODUCTIONS[chart.id], "", ...mermaid(chart)]),
    "",
  ].join("\n");
  expect(page).not.toContain("[?]");
  await expect(page).toMatchFileSnapshot("../docs/contributing/statecharts.md");
});
