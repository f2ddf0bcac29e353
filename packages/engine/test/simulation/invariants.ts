import assert from "node:assert/strict";
import { applyEvent, callOf, folderOwner, foldTree, parentIdOf } from "@troupe/protocol";
import { WORKSPACE } from "./files.ts";

/** The fold itself refuses a second result for a call, and a turn that closes without one. */
export function checkJournal(events) {
  const state = foldTree("t", []);
  for (const event of events) {
    const decided = event.callId && callOf(state.tasks.get(event.taskId), event.callId)?.decision;
    if (decided && event.type === "call.decided") assert.fail("a call is decided once");
    if (decided?.type === "deny" && event.type !== "actor.moved") {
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

/** Each change has reached the workspace, or is in the store as the work of a child that did not complete. */
export function checkFiles(state, { effects, folders }) {
  const isKept = (mark, id) => {
    if (id === undefined) return false;
    const { ending, isolation } = folderOwner(state, id);
    return (ending.status !== "completed" && isolation?.head.split(",").includes(mark)) || isKept(mark, parentIdOf(id));
  };
  for (const [mark, taskId] of effects) {
    assert.ok(folders.get(WORKSPACE).has(mark) || isKept(mark, taskId), `the change ${mark} of ${taskId} is not lost`);
  }
}
