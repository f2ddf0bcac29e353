export const meta = {
  name: "review",
  description: "Find faults in the uncommitted changes, then verify each one. Args: {target?}, or what to review",
  phases: [{ title: "Find" }, { title: "Verify" }],
};

const { target } = typeof args === "string" ? { target: args } : (args ?? {});
const subject = target ?? (await uncommittedChanges());
if (!subject) return { confirmed: [], unverified: [], dismissed: [] };

const text = { type: "string" };
const object = (properties) => ({ type: "object", required: Object.keys(properties), properties });
const Findings = object({
  findings: { type: "array", items: object({ file: text, line: { type: "integer" }, problem: text }) },
});
const Verdict = object({ evidence: text, real: { type: "boolean" } });

phase("Find");
const concerns = ["wrong results and unhandled cases", "security and loss of data", "callers and tests left behind"];
const reports = await pipeline(concerns, (concern) =>
  agent(`Review this:\n\n${subject}\n\nRead the code around it. Report only real faults, of this kind: ${concern}.`, {
    label: concern,
    mode: "ask",
    schema: Findings,
  }),
);
if (reports.includes(null)) throw new Error("A reviewer failed, so the review is incomplete.");

phase("Verify");
const found = new Map(reports.flatMap(({ findings }) => findings).map((one) => [JSON.stringify(one), one]));
const checked = await pipeline([...found.values()], async (finding) => ({
  ...finding,
  ...(await agent(`Read the code, and try to refute this finding. Is it real?\n\n${JSON.stringify(finding)}`, {
    label: `${finding.file}:${finding.line}`,
    mode: "ask",
    schema: Verdict,
  })),
}));
const where = (real) => checked.filter((finding) => finding && finding.real === real);
return { confirmed: where(true), unverified: where(undefined), dismissed: where(false) };

async function uncommittedChanges() {
  const status = await sh("git status --short");
  if (status.code !== 0) throw new Error(`Say in args what to review. git status failed: ${status.output}`);
  if (!status.output.trim()) return undefined;
  return `The uncommitted changes to these files:\n${status.output}\n${(await sh("git diff HEAD")).output}`;
}
