// How soon the web app shows a large run, and how it keeps up with a scrub: node bench/web.mjs
import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { launchChromium, startUi, troupe } from "../scripts/lib/browser.mjs";
import { folderWith, median, startModel } from "./lib/rig.mjs";
import { FILES, finish, use } from "./lib/scripts.mjs";

const [TASKS, TURNS, OPENINGS, STEPS] = [200, 12, 5, 200];

const calls = Array.from(
  { length: TASKS - 1 },
  (_, n) => use("new_task", { mode: "ask", message: `Part ${n}` }).calls[0],
);
function script({ prompt, turn }) {
  if (prompt.includes("ROOT")) return turn === 0 ? { calls } : finish;
  const text = `Turn ${turn} reads the **next** file. `.repeat(5);
  return turn < TURNS - 1 ? { text, ...use("read_file", { path: `f${turn % 8}.txt` }) } : finish;
}

const home = folderWith();
const env = { PATH: process.env.PATH, HOME: home, TROUPE_HOME: join(home, "state"), OPENAI_API_KEY: "dummy" };
const options = { env, cwd: folderWith(FILES) };

async function record() {
  const model = await startModel(script);
  const flags = ["--id", "big", "--provider", "openai-compatible", "--model", "scripted", "--base-url", model.url];
  const run = troupe(["run", "ROOT", ...flags], options);
  run.stdout.resume();
  const [code] = await once(run, "exit");
  await model.close();
  assert.equal(code, 0);
}

/** In the page: the time since navigation at which the frame with this element and the tree has been drawn. */
const shown = (selector) =>
  new Promise((resolve) => {
    const isThere = () => document.querySelector(selector) && document.querySelector("[role=treeitem]");
    const look = () => (isThere() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  });

/** In the page: moves the slider once a frame, and gives the time from each frame to the next. */
async function sweep(fractions) {
  const slider = document.querySelector("[type=range]");
  const { set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => resolve(performance.now())));
  const [times, moments] = [[], new Set()];
  let last = await frame();
  for (const fraction of fractions) {
    set.call(slider, fraction * slider.max);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    const now = await frame();
    times.push(now - last);
    last = now;
    moments.add(slider.ariaValueText);
  }
  return { times, moments: moments.size };
}

await record();
const ui = await startUi([], options);
const browser = await launchChromium();
try {
  const openings = [];
  let page;
  for (let n = 0; n < OPENINGS; n++) {
    await page?.close();
    page = await browser.newPage({ viewport: { width: 1440, height: 900 }, locale: "en" });
    await page.goto(`${ui.url}#/tasks/big.100`, { waitUntil: "commit" });
    openings.push(await page.evaluate(shown, ".tile"));
  }
  const events = Number(/of (\d+)/.exec(await page.locator(".clock").textContent())[1]);
  assert(events >= 50_000, `The run has only ${events} events.`);
  console.log(`${TASKS} tasks, ${events} events, Chromium ${browser.version()}`);
  console.log(`open: median ${median(openings).toFixed(0)} ms (${openings.map(Math.round).join(", ")})`);

  const forward = Array.from({ length: STEPS }, (_, n) => (n + 0.5) / STEPS);
  const jumps = forward.map((_, n) => forward[(n * 77) % STEPS]);
  // The page's own CPU time, which depends far less on other work on the machine.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  async function cpuMs() {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
  }

  async function scrub(name, fractions) {
    const before = await cpuMs();
    const { times, moments } = await page.evaluate(sweep, fractions);
    assert(moments > STEPS / 2, "The page did not follow the slider.");
    const p95 = times.toSorted((a, b) => a - b)[Math.floor(0.95 * STEPS)];
    console.log(`scrub ${name}: median ${median(times).toFixed(1)} ms a frame, 95th percentile ${p95.toFixed(1)} ms`);
    console.log(`  ${(((await cpuMs()) - before) / STEPS).toFixed(1)} ms of CPU a frame`);
  }
  await scrub("the map forward", forward);
  await scrub("the map backward", forward.toReversed());
  await scrub("the map to and fro", jumps);

  const before = await cpuMs();
  const clicked = await page.evaluate(() => {
    document.querySelector(".node[data-selected=true] > header > .button").click();
    return performance.now();
  });
  console.log(`zoom to a chart: ${((await page.evaluate(shown, ".state")) - clicked).toFixed(0)} ms`);
  console.log(`  ${((await cpuMs()) - before).toFixed(0)} ms of CPU`);
  await scrub("a chart forward", forward);
} finally {
  await Promise.all([browser.close(), ui.stop()]);
}
