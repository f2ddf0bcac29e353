export const meta = {
  name: "migrate",
  description: "Plan a large change, make its parts side by side, then check. Args: {task, check?}, or the task",
  phases: [{ title: "Plan" }, { title: "Migrate" }, { title: "Gate" }],
};

const { task, check } = typeof args === "string" ? { task: args } : (args ?? {});
if (!task) throw new Error("Give the task in args.");

const text = { type: "string" };
const object = (properties) => ({ type: "object", required: Object.keys(properties), properties });
const Plan = object({
  approach: { ...text, description: "The conventions that every part has to follow" },
  parts: { type: "array", items: object({ name: text, files: { type: "array", items: text } }) },
  check: { ...text, description: "The project's command that passes once the migration is done" },
});

phase("Plan");
const plan = await agent(`Plan this migration, in parts that share no file and can be done at once:\n\n${task}`, {
  label: "plan",
  mode: "ask",
  schema: Plan,
});
if (!plan) throw new Error("The planner failed.");
log(`${plan.parts.length} parts.`);

phase("Migrate");
// What all the prompts share comes first, so that the provider can cache it.
const reports = await pipeline(plan.parts, ({ name, files }) =>
  agent(`${task}\n\n${plan.approach}\n\nOthers do the other parts. Change only these files:\n${files.join("\n")}`, {
    label: name,
    mode: "code",
  }),
);
const failed = plan.parts.filter((_, index) => reports[index] === null).map(({ name }) => name);
if (failed.length > 0) throw new Error(`These parts failed: ${failed.join(", ")}. The same --id tries them again.`);

phase("Gate");
const gate = check ?? plan.check;
let result = await sh(gate);
if (result.code) {
  await agent(`${task}\n\nAll parts are done, but \`${gate}\` fails. Fix the cause.\n\n${result.output}`, {
    label: "repair",
    mode: "code",
  });
  result = await sh(gate);
}
if (result.code !== 0) throw new Error(`\`${gate}\` does not pass.\n${result.output}`);
return { parts: plan.parts.map(({ name }, index) => ({ name, report: reports[index] })), passed: gate };
