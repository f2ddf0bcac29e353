export const meta = {
  name: "until-green",
  description: "Run a check and fix what fails, until it passes. Args: {check, rounds?}, or the command",
  phases: [{ title: "Check" }, { title: "Fix" }],
};

const { check, rounds = 5 } = typeof args === "string" ? { check: args } : (args ?? {});
if (!check) throw new Error("Give the command to check with in args.");

const tried = [];
for (;;) {
  phase("Check");
  const { code, output } = await sh(check);
  if (code === 0) return { rounds: tried.length, fixes: tried };
  if (code === null) throw new Error(`\`${check}\` did not run to its end.\n${output}`);
  if (tried.length >= rounds) throw new Error(`\`${check}\` still fails after ${rounds} rounds.\n${output}`);

  phase("Fix");
  const fix = await agent(
    `\`${check}\` fails. Find the cause and fix it. Do not weaken, skip or delete a test to make it pass.

<output>\n${output}\n</output>
${tried.map((report) => `\n<earlier_attempt>\n${report}\n</earlier_attempt>`).join("")}`,
    { label: `round ${tried.length + 1}`, mode: "code" },
  );
  tried.push(fix ?? "The agent failed.");
}
