// A tree under --review whose calls run on the workers. One child is accepted, one sent back first, and one discarded.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { envIn, modelArguments, troupe } from "../../bench/lib/cluster.mjs";
import { folderWith, startModel } from "../../bench/lib/rig.mjs";
import { finish } from "../../bench/lib/scripts.mjs";
import { assertLanded, jobOf, work } from "./commands.mjs";

const { createRuntime } = await import(new URL("../../dist/index.js", import.meta.url).href);

const REASON = "Add a second line.";

export async function runReviewedTree({ redis, round }) {
  const id = `tree${round}`;
  const jobs = ["accepted", "returned", "discarded"].map((name) => `${id}-${name}`);
  const [accepted, returned, discarded] = jobs;
  const decisions = {
    [accepted]: [{ type: "approve" }],
    [returned]: [{ type: "deny", reason: REASON }, { type: "approve" }],
    [discarded]: [{ type: "deny" }],
  };
  const [workspace, home] = [folderWith(), folderWith()];
  const confirmed = new Map();
  const subtasks = jobs.map((job) => ({ name: "new_task", args: { mode: "code", message: `Job ${job}.` } }));
  const model = await startModel((request) => {
    if (!jobOf(request)) return request.turn === 0 ? { calls: subtasks } : finish;
    return work(request, confirmed, JSON.stringify(request.messages).includes(REASON) ? 2 : 1);
  });
  const flags = ["--id", id, "--redis", redis.url, "-w", workspace, "--yes", "--review", "--on-ask", "wait"];
  const run = troupe(["run", "Delegate.", ...flags, "--output-format", "stream-json", ...modelArguments(model)], {
    home,
  });

  const person = await createRuntime({ env: envIn(home) });
  let summary;
  for await (const line of createInterface({ input: run.stdout })) {
    const event = JSON.parse(line);
    if (event.type === "result") summary = event;
    if (event.type !== "review.asked") continue;
    const job = jobs[event.taskId.split(".")[1] - 1];
    assert.deepEqual(event.files, [`${job}.txt`]);
    assert.ok(!existsSync(join(workspace, `${job}.txt`)), `the work of ${job} landed before it was accepted`);
    assert.ok(decisions[job].length > 0, `the work of ${job} was reviewed once too often`);
    await person.send({
      type: "decide",
      taskId: event.taskId,
      callId: event.reviewId,
      decision: decisions[job].shift(),
    });
  }
  const { code, stderr } = await run.exited;
  await Promise.all([model.close(), person.close()]);

  assert.equal(code, 0, `${JSON.stringify(summary)}\n${stderr}`);
  assert.deepEqual(Object.values(decisions).flat(), [], "a review was left out");
  assert.deepEqual(
    summary.children.map(({ status }) => status),
    ["completed", "completed", "cancelled"],
  );
  assert.equal(confirmed.get(returned).length, 2, "the work that was sent back was not taken further");
  assertLanded(workspace, [accepted, returned], confirmed);
}
