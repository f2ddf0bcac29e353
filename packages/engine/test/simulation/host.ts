import assert from "node:assert/strict";
import { from, map } from "rxjs";
import { LITTER } from "./files.ts";

const KINDS = {
  write: "change",
  command: "change",
  ask: "change",
  new_task: "subtask",
  attempt_completion: "completion",
};

/** A workflow's command has the tool's real name, and its text is its mark. */
const asSimulated = (placed) =>
  placed.call.name === "execute_command"
    ? { ...placed, call: { ...placed.call, name: "command", args: { mark: placed.call.args.command } } }
    : placed;

function planOf({ taskId, policy, call: { name, args, defect } }, state) {
  if (defect || name === "unknown") return { step: "refuse", outcome: { status: "invalid", text: "Invalid." } };
  if (name === "ask") return { step: "ask", question: { reason: "question", question: "Which?", suggestions: [] } };
  if (name === "attempt_completion") return { step: "complete", result: "Done." };
  if (name === "write") return { step: "run", writes: [{ path: args.mark, before: null, after: args.mark }] };
  if (name === "command" && policy.allow.includes("command")) return { step: "run" };
  if (name === "command") return { step: "run", approval: { reason: "approval", why: "It is a command." } };
  if (name === "read") return { step: "run" };
  const earlier = args.again ? state.tasks.get(taskId).childIds[args.which] : undefined;
  // Without a message, an earlier child delivers the work that it holds.
  const message = earlier && args.accept ? undefined : `depth ${args.depth}`;
  return { step: "delegate", delegation: { mode: "code", message, todos: [], taskId: earlier, hold: args.hold } };
}

/** What must already be safe from a power cut when a change takes effect. */
function assertCleared({ disk }, { taskId, call, policy }) {
  const own = disk.events.slice(0, disk.synced).filter((event) => event.taskId === taskId && event.callId === call.id);
  assert.ok(
    own.some(({ type }) => type === "call.started"),
    "no effect precedes its intent",
  );
  assert.ok(!own.some(({ decision }) => decision?.type === "deny"), "a refused call never runs");
  if (call.name !== "command" || policy.allow.includes("command")) return;
  assert.ok(
    own.some(({ decision }) => decision?.type === "approve"),
    "no command precedes its approval",
  );
}

/** Tools whose only effect is to leave their call's mark in the task's folder. */
export function simulatedHost(world, process, state) {
  const { dice, folders, effects } = world;

  async function run(cleared, signal) {
    const { taskId, call, folder } = cleared;
    const { mark } = call.args;
    if (call.name === "read") return process.after(dice.below(100), () => ({ status: "ok", text: mark }));
    process.busy.add(taskId);
    await process.after(dice.below(20), () =>
      world.check(() => {
        assertCleared(world, cleared);
        assert.ok(!effects.has(mark), "no change is made twice");
        effects.set(mark, taskId);
        folders.get(folder.root).add(mark);
      }),
    );
    await process.after(dice.below(200));
    process.busy.delete(taskId);
    return { status: signal.aborted ? "interrupted" : dice.pick(["ok", "ok", "ok", "error"]), text: mark };
  }

  return {
    specs: () => [],
    scratchDir: () => "/scratch",
    kindOf: (name) => KINDS[name] ?? "read",
    usesFolder: (name) => ["read", "write", "command", "execute_command"].includes(name),
    mend: (call) => call,
    editsFiles: (name) => name === "write",
    startsProcess: (name) => name.endsWith("command"),
    pathsOf: ({ name }) => (name.endsWith("command") ? undefined : []),
    plan: (call) => process.after(dice.below(10), () => planOf(asSimulated(call), state)),
    run: (call, signal) => from(run(asSimulated(call), signal)).pipe(map((outcome) => ({ type: "outcome", outcome }))),
    async recover({ call }) {
      if (call.name.endsWith("command")) return { status: "interrupted", text: "Unknown." };
      return effects.has(call.args.mark) ? { status: "ok", text: "Written." } : undefined;
    },
    async runCommand({ command, folder }, signal) {
      if (command !== "setup") await process.after(dice.below(20), () => folders.get(folder.root).add(LITTER));
      await process.after(dice.below(200));
      return { exit: signal.aborted ? "aborted" : Number(!world.calm && dice.chance(0.3)), output: "" };
    },
    background: async () => [],
    release: () => process.after(dice.below(5)),
  };
}
