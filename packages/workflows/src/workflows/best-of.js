export const meta = {
  name: "best-of",
  description: "Draft a task several times, and keep the best draft that passes. Args: {task, check?, n?}, or the task",
  phases: [{ title: "Draft" }, { title: "Judge" }],
};

const { task, check, n = 3 } = typeof args === "string" ? { task: args } : (args ?? {});
if (!task) throw new Error("Give the task in args.");

phase("Draft");
const attempts = Array.from({ length: n }, (_, index) => `draft ${index + 1}`);
const drafts = await parallel(attempts.map((label) => () => draft(task, { label, verify: check })));
const passing = drafts.filter((one) => one && one.files.length > 0 && one.verified !== false);
log(`${passing.length} of ${n} drafts are candidates.`);
if (passing.length === 0) throw new Error("No draft made a change that passed. Nothing was merged.");

phase("Judge");
const { best, reason } = passing.length === 1 ? { best: 0, reason: "It was the only candidate." } : await judge();
if (!(await accept(passing[best]))) throw new Error(`The best draft, ${passing[best].id}, could not be merged.`);
return { accepted: passing[best].id, files: passing[best].files, reason };

async function judge() {
  const verdict = await agent(
    `Choose the patch that does this task best. Correctness comes first, then simplicity.

<task>\n${task}\n</task>

${passing.map(({ patch }, index) => `<patch number="${index}">\n${patch}\n</patch>`).join("\n\n")}`,
    {
      label: "judge",
      mode: "ask",
      schema: {
        type: "object",
        required: ["reason", "best"],
        properties: { reason: { type: "string" }, best: { type: "integer", enum: [...passing.keys()] } },
      },
    },
  );
  if (!verdict) throw new Error("The judge failed. Nothing was merged.");
  return verdict;
}
