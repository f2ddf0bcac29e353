// A whole run as one picture: who works for whom, who is waited for, and what became of each agent's work.
import {
  awaitsPerson,
  type Call,
  callOf,
  firstChars,
  labelOf,
  type Summary,
  type TaskState,
  taskOf,
} from "@troupe/protocol";
import { isProse, isUserCommand, subjectOf, verbOf } from "./calls.ts";
import { takenBackIn } from "./conversation.ts";
import { type Doing, doingOf } from "./doing.ts";
import { flatten, plainLine } from "./markdown.ts";
import { type Moment, runTroubleOf, type Trouble, troubleOf } from "./trouble.ts";
import { type Phase, phasesToCome, type StepView, stagesOf, statusOfStep } from "./workflow.ts";

/** An agent that works alone is shown with this many of its calls. */
const LATEST_CALLS = 12;
/** An agent with more rounds of subtasks than this has all but the last two put together. */
const MOST_GROUPS = 4;
/** How many cards can be taken in at a glance: in one group, and in a whole run. */
const MOST_CARDS = { group: 8, run: 20 };

/** `edited` work was done in the parent's own folder. */
export type Work = "merged" | "edited" | "held" | "sentBack" | "discarded" | "shipped" | "unmerged";

interface Branch {
  key: string;
  /** Its parent cannot go on before it has ended. */
  awaited: boolean;
  /** The step of a workflow that it carries out. */
  step?: StepView;
}

export interface AgentNode extends Branch {
  type: "agent";
  task: Summary;
  doing?: Doing;
  trouble?: Trouble;
  work?: Work;
  /** How often its work has come back to it. */
  returns: number;
  /** The sibling that is merging while it waits for its turn. */
  behind?: string;
  groups: MapGroup[];
}

export interface CallNode extends Branch {
  type: "call";
  taskId: string;
  call: Call;
  status: "running" | "blocked" | "interrupted" | "completed" | "failed" | "cancelled";
}

export type MapNode = AgentNode | CallNode;

/** The nodes of a stage work at once, and each stage follows the one before. */
export interface MapGroup {
  kind: "together" | "inTurn" | "earlier" | "calls" | "phase" | "toCome";
  title?: string;
  phase?: Phase;
  stages: MapNode[][];
}

/** A node and all below it. */
export const nodesIn = (node: MapNode): MapNode[] => [
  node,
  ...(node.type === "agent" ? node.groups.flatMap(({ stages }) => stages.flat().flatMap(nodesIn)) : []),
];

/** Whether a group is better shown as tiles than as cards, in a run of so many agents. */
export function isCrowded({ kind, stages }: MapGroup, agents: number): boolean {
  if (kind === "calls") return false;
  const nodes = stages.flat();
  return kind === "earlier" || nodes.length > MOST_CARDS.group || (agents > MOST_CARDS.run && nodes.length > 2);
}

function workOf(summary: Summary, task: TaskState, lastReturn: number): Work | undefined {
  if (summary.status === "cancelled") return "discarded";
  if (summary.held) return "held";
  if (!task.ending) return lastReturn > task.delegatedAt ? "sentBack" : undefined;
  if (summary.shipped) return "shipped";
  if (summary.unmerged) return "unmerged";
  if (task.delivered.length === 0) return undefined;
  return task.delivered.some(({ kind, taskId }) => kind === "merge" && taskId === task.id) ? "merged" : "edited";
}

export function mapOf(moment: Moment): AgentNode {
  const { recording, seq, tree, root } = moment;
  const summaries = new Map(flatten(root).map((task) => [task.id, task]));
  const ofRun = runTroubleOf(moment);
  const eventsOf = (taskId: string) => recording.eventsOf(taskId).filter((event) => event.seq <= seq);

  function agent(summary: Summary, awaited: boolean, step?: StepView): AgentNode {
    const task = taskOf(tree, summary.id);
    const doing = summary.status === "running" ? doingOf(recording, task, seq) : undefined;
    const returns = eventsOf(task.id).filter(({ type }) => type === "merge.returned");
    const groups = task.workflow ? phasesOf(task) : childrenOf(task);
    noteWhoMerges(groups.flatMap(({ stages }) => stages.flat()));
    return {
      ...{ type: "agent", key: task.id, task: summary, awaited, step, doing, groups },
      trouble: troubleOf(moment, summary, doing, ofRun),
      work: workOf(summary, task, returns.at(-1)?.seq ?? 0),
      returns: returns.length,
    };
  }

  function noteWhoMerges(siblings: MapNode[]): void {
    const agents = siblings.filter((node) => node.type === "agent");
    const queued = agents.filter(({ doing }) => doing?.reason === "mergeSlot");
    if (queued.length === 0) return;
    const holder = agents.find(({ task, doing }) => {
      if (doing?.activity !== "tool") return false;
      const moves = recording.intervalsAt(task.id, seq).filter(({ move }) => move.machine === "delivery");
      return (
        moves.findLast(({ move }) => move.tags.includes("slot") || move.tags.includes("done"))?.activity === "queue"
      );
    });
    for (const node of queued) node.behind = holder?.task.id;
  }

  function call(task: TaskState, call: Call, ended: CallNode["status"] | undefined, step?: StepView): CallNode {
    const state = callOf(task, call.id);
    const open = state && awaitsPerson(state) ? "blocked" : root.status === "running" ? "running" : "interrupted";
    const key = `${task.id} ${call.id}`;
    return { type: "call", key, taskId: task.id, call, status: ended ?? open, awaited: !ended && !task.ending, step };
  }

  /** Children that one reply started work at once. One that was continued counts where that last happened. */
  function childrenOf(task: TaskState): MapGroup[] {
    if (task.childIds.length === 0) return [];
    const replyOf = new Map<string, number>();
    let reply = 0;
    for (const event of eventsOf(task.id)) {
      if (event.type === "reply.received") reply = event.seq;
      if (event.type === "call.delegated") replyOf.set(event.childId, reply);
    }
    const awaited = new Set(task.reply?.calls.flatMap(({ childId, outcome }) => (outcome ? [] : [childId])));
    const stages = new Map<number, MapNode[]>();
    for (const summary of summaries.get(task.id)?.children ?? []) {
      const node = agent(summary, awaited.has(summary.id) && !taskOf(tree, summary.id).ending);
      const started = replyOf.get(summary.id) ?? reply;
      if (!stages.get(started)?.push(node)) stages.set(started, [node]);
    }
    const groups: MapGroup[] = [];
    for (const [, stage] of [...stages].sort(([a], [b]) => a - b)) {
      const last = groups.at(-1);
      if (stage.length === 1 && last?.kind === "inTurn") last.stages.push(stage);
      else groups.push({ kind: stage.length > 1 ? "together" : "inTurn", stages: [stage] });
    }
    if (groups.length <= MOST_GROUPS) return groups;
    const earlier = groups.splice(0, groups.length - 2).flatMap((group) => group.stages);
    return [{ kind: "earlier", stages: earlier }, ...groups];
  }

  function phasesOf(task: TaskState): MapGroup[] {
    const { outline } = recording.transcriptAt(task.id, seq);
    if (!outline) return [];
    const nodeOf = (step: StepView): MapNode[] => {
      const [child, state] = [summaries.get(step.childId ?? ""), callOf(task, step.callId)];
      if (child && "prompt" in step.step) return [agent(child, !step.result, step)];
      return state ? [call(task, state.call, step.result && statusOfStep(step), step)] : [];
    };
    return [
      ...outline.phases.map((phase): MapGroup => {
        const stages = stagesOf(phase).map((stage) => stage.flatMap(nodeOf));
        return { kind: "phase", title: phase.title, phase, stages };
      }),
      ...phasesToCome(outline).map((title): MapGroup => ({ kind: "toCome", title, stages: [] })),
    ];
  }

  function latestCalls(task: TaskState): MapGroup[] {
    const entries = recording.transcriptAt(task.id, seq).entries.filter((entry) => entry.type === "call");
    const isTakenBack = takenBackIn(task);
    const stages = entries
      .filter((entry) => !isUserCommand(entry.call) && !isTakenBack(entry.seq))
      .slice(-LATEST_CALLS)
      .map(({ call: made, outcome }) => [call(task, made, outcome && ENDINGS[outcome.status])]);
    return stages.length > 0 ? [{ kind: "calls", stages }] : [];
  }

  const top = agent(root, false);
  return top.groups.length > 0 ? top : { ...top, groups: latestCalls(taskOf(tree, root.id)) };
}

const ENDINGS = {
  ok: "completed",
  error: "failed",
  invalid: "failed",
  denied: "cancelled",
  declined: "cancelled",
  interrupted: "interrupted",
} as const;

/** The label that a workflow gave it, or else what it is about. */
export function titleOf(node: MapNode): string {
  const { step } = node;
  if (step && step.label !== labelOf({ step: step.step })) return step.label;
  return node.type === "agent"
    ? plainLine(node.task.title)
    : `${verbOf(node.call.name)} ${(isProse(node.call) ? plainLine : firstChars)(subjectOf(node.call), 200)}`;
}
