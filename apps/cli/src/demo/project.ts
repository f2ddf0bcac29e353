import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const WORKFLOW_FILE = ".troupe/workflows/mend.js";

export const JOBS = {
  discount: "Apply coupons to the total.",
  shipping: "Charge for delivery in the total.",
  money: "Print cents with two digits.",
};

const WORKFLOW = `export const meta = {
  name: "mend",
  description: "Get the till's tests to pass",
  phases: [{ title: "Test" }, { title: "Fix" }, { title: "Verify" }],
};

const jobs = ${JSON.stringify(JOBS, null, 2)};

phase("Test");
const before = await sh("node test.js");
const failing = Object.keys(jobs).filter((test) => before.output.includes("FAIL " + test));
log(failing.length + " separate faults, so each gets an agent, and they all work at once.");

phase("Fix");
await parallel(failing.map((test) => () => agent(jobs[test], { label: test })));

phase("Verify");
const after = await sh("node test.js");
if (after.code !== 0) throw new Error("Tests still fail: " + after.output);
return "All " + after.output.match(/^PASS/gm).length + " tests pass.";
`;

/** A till with three faults. Two of them are mended on the same line of `src/total.js`. */
const FILES = {
  [WORKFLOW_FILE]: WORKFLOW,
  "package.json": `{ "name": "till", "type": "module", "scripts": { "test": "node test.js" } }\n`,
  "src/money.js": `export function money(cents) {
  const fraction = String(cents % 100);
  return "$" + Math.floor(cents / 100) + "." + fraction;
}
`,
  "src/total.js": `const discount = (cart) => (cart.coupon === "FIVE" ? 500 : 0);
const shipping = (cart) => (cart.deliver ? 405 : 0);

export function total(cart) {
  const subtotal = cart.prices.reduce((sum, price) => sum + price, 0);
  return subtotal;
}
`,
  "test.js": `import { money } from "./src/money.js";
import { total } from "./src/total.js";

const prices = [1200, 800];
const tests = {
  discount: [total({ prices, coupon: "FIVE" }), 1500],
  shipping: [total({ prices, deliver: true }), 2405],
  money: [money(1205), "$12.05"],
  receipt: [money(total({ prices, coupon: "FIVE", deliver: true })), "$19.05"],
};

const chosen = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : Object.keys(tests)) {
  const [actual, expected] = tests[name];
  if (actual === expected) console.log("PASS", name);
  else {
    console.log("FAIL", name + ": expected", expected, "but got", actual);
    process.exitCode = 1;
  }
}
`,
};

export function createProject(root: string, env: NodeJS.ProcessEnv): void {
  for (const [path, content] of Object.entries(FILES)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, env, stdio: "pipe" });
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  const identity = ["-c", "user.name=Troupe demo", "-c", "user.email=demo@example.invalid"];
  git(...identity, "commit", "--quiet", "-m", "Add the till");
}
