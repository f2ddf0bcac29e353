import assert from "node:assert/strict";
import { applyEvent, callOf, folderOwner, foldTree, parentIdOf } from "@troupe/protocol";
import { LITTER, marksOf, WORKSPACE } from "./files.ts";

/** The fold itself refuses a second result for a call, and a turn that closes without one. */
export function checkJournal(events) {
  const state = foldTree("t", []);
  const [landed, retrying] = [new Set(), new Set()];
  for (const event of events) {
    const moving = event.type === "move.ended" && state.tasks.get(event.taskId);
    if (moving?.update?.kind === "land") {
      if (event.applied) checkLanding(state, moving, landed, { isRetry: retrying.delete(moving) });
      else retrying.add(moving);
    }
    if (event.type === "call.delegated") {
      assert.ok(!state.tasks.get(event.taskId).spawned.has(event.key), "a key spawns once");
    }
    const decided = event.callId && callOf(state.tasks.get(event.taskId), event.callId)?.decision;
    if (decided && event.type === "call.decided") assert.fail("a call is decided once");
    if (decided?.type === "deny" && !["actor.moved", "step.ended"].includes(event.type)) {
      assert.match(event.outcome?.status ?? event.type, /denied|interrupted/, "a refusal is final");
    }
    applyEvent(state, event);
    const task = state.tasks.get(event.taskId);
    if (event.type === "task.ended") {
      assert.ok(
        task.childIds.every((id) => state.tasks.get(id).ending),
        "no child outlives its parent",
      );
      assert.ok(
        (task.reply?.calls ?? []).every(({ outcome }) => outcome),
        "every call has a result",
      );
    } else if (event.type === "request.sent") {
      assert.ok(!task.ending, "a task that has ended sends nothing");
      assert.ok(state.usage.requests <= (state.budget.maxRequests ?? Infinity), "the budget holds");
    }
  }
  return state;
}

function checkLanding(state, { id, update, isolation, delivery, review }, landed, { isRetry }) {
  if (state.review) {
    assert.deepEqual([review?.decision?.type, review?.head], ["approve", update.head], "only what was accepted lands");
  }
  assert.ok(!delivery.hold, "held work does not land");
  // The check of an agent that works alone runs in the workspace itself, and what it wrote there stays.
  assert.ok(marksOf(update.from).has(LITTER) || !marksOf(update.to).has(LITTER), "what a check wrote does not land");
  // If a landing was cut off after it had changed the files, the next one may find nothing left to do.
  assert.ok(update.head !== isolation.base || (isRetry && update.from === update.to), "nothing is delivered twice");
  const base = marksOf(isolation.base);
  for (const mark of marksOf(update.head)) {
    if (base.has(mark)) continue;
    assert.ok(!landed.has(`${id} ${mark}`), "nothing is delivered twice");
    landed.add(`${id} ${mark}`);
  }
}

/** After any run, kill or power cut, each change is in a folder or in a snapshot that the stored journal names. */
export function checkRecoverable(state, { effects, folders }) {
  const heads = [...state.tasks.values()].map(({ isolation }) => marksOf(isolation?.head ?? ""));
  const places = [...folders.values(), ...heads];
  for (const mark of effects.keys()) {
    assert.ok(
      places.some((marks) => marks.has(mark)),
      `the change ${mark} stays recoverable`,
    );
  }
}

/** Each change has reached the workspace, or is in the store as work that is held or whose task did not complete. */
export function checkFiles(state, { effects, folders, isRow }) {
  const isKept = (mark, id) => {
    if (id === undefined) return false;
    const owner = folderOwner(state, id);
    const isApart = owner.ending.status !== "completed" || owner.delivery.hold || (isRow && owner.id === "t");
    return (isApart && marksOf(owner.isolation?.head ?? "").has(mark)) || isKept(mark, parentIdOf(id));
  };
  if (isRow) assert.equal(folders.get(WORKSPACE).size, 0, "a row leaves the workspace alone");
  for (const [mark, taskId] of effects) {
    assert.ok(folders.get(WORKSPACE).has(mark) || isKept(mark, taskId), `the change ${mark} of ${taskId} is not lost`);
  }
}
