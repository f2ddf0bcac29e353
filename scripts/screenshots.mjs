// Makes the web app's pictures in docs/images/ from a scripted run: npm run screenshots. It needs chromium and pngquant.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createJiti } from "jiti";
import { launchChromium, startUi, troupe } from "./lib/browser.mjs";
import { root } from "./lib/repo.mjs";
import { FILES, PROMPT, showcase } from "./lib/showcase.mjs";

const kit = await createJiti(import.meta.url).import("../packages/testkit/src/model/index.ts");
const model = await kit.startModel(showcase(kit));
const home = mkdtempSync(join(tmpdir(), "troupe-pictures-"));
const settings = {
  ...{ provider: "anthropic", model: "scripted", baseUrl: model.url, mode: "orchestrator" },
  ...{
    allow: ["edit"],
    allowCommands: ["sh check.sh"],
    models: { scripted: { price: { input: 3, output: 15, cacheRead: 0.3 } } },
  },
};
const files = { ...FILES, "../config.json": JSON.stringify(settings) };
for (const [name, text] of Object.entries(files)) {
  mkdirSync(dirname(join(home, "gateway", name)), { recursive: true });
  writeFileSync(join(home, "gateway", name), text);
}

async function take(page, name) {
  await page.mouse.move(0, 0);
  await page.waitForTimeout(700);
  const shots = {};
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    shots[colorScheme] = await page.screenshot();
  }
  for (const [colorScheme, input] of Object.entries(shots)) {
    const small = execFileSync("pngquant", ["--nofs", "--speed=1", "--strip", "-"], { input });
    writeFileSync(join(root, `docs/images/${name}-${colorScheme}.png`), small);
  }
}

const env = { PATH: process.env.PATH, HOME: home, TROUPE_HOME: home, ANTHROPIC_API_KEY: "not-a-real-key" };
const options = { env, cwd: join(home, "gateway") };
const ui = await startUi([], options);
const browser = await launchChromium();
const run = troupe(["run", PROMPT, "--id", "limits", "--on-ask", "wait"], options);
const exited = once(run, "exit");
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, deviceScaleFactor: 1.5 });
  await page.goto(ui.url);
  await page.getByRole("link", { name: PROMPT }).click();
  await page.getByRole("treeitem").filter({ hasText: "Needs approval" }).locator(".name").click({ timeout: 60_000 });
  await page.getByText("merged").nth(2).waitFor();
  await take(page, "web");
  await page.getByRole("button", { name: /^Open the chart of Document/ }).click();
  await page.getByRole("button", { name: "another try may work" }).click();
  await take(page, "chart");
} finally {
  run.kill();
  await Promise.all([exited, browser.close(), ui.stop(), model.close()]);
  rmSync(home, { recursive: true, force: true });
}
