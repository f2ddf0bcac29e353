import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createRuntime } from "@troupe/runtime";
import { startServer } from "@troupe/server";
import { cleanEnv, describeWith, findProgram, scratchDir, scratchRepo, startModel, use } from "@troupe/testkit";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

/** The built app, so `npm run bundle` comes first. */
export const assets = fileURLToPath(new URL("../../../dist/web", import.meta.url));

export const write = (path, content) => use("write_to_file", { path, content });

/** A reply that the model holds back until it is let go. */
export function held(reply) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  return { release, step: () => released.then(() => reply) };
}

/** `describe` for tests in the Chromium on the PATH. */
export function describeInChromium(name: string, tests: (stage: ReturnType<typeof stageIn>) => void): void {
  describeWith(["chromium"], name, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath: findProgram("chromium") ?? "chromium" });
    });
    afterAll(() => browser?.close());
    tests(stageIn(() => browser));
  });
}

/** A server on a scratch repository and a scripted model, and a page. A script error or a breach of the CSP fails the test. */
const stageIn =
  (browser: () => Browser) =>
  async (script, { files = {}, view = {}, redis = undefined } = {}) => {
    const model = await startModel(script);
    const workspace = scratchRepo({ "a.txt": "AAA\n", ...files });
    const home = scratchDir();
    const env = { ...cleanEnv(home), TROUPE_HOME: home, ANTHROPIC_API_KEY: "sk-test-not-a-key" };
    const defaults = { workspace, provider: "anthropic", model: "scripted", baseUrl: model.url };
    async function openRuntime() {
      const opened = await createRuntime({ env, redis });
      onTestFinished(() => opened.close());
      return opened;
    }
    const runtime = await openRuntime();
    const server = await startServer({ runtime, env, defaults, assets });
    const viewport = { width: 1440, height: 900 };
    const context = await browser().newContext({ viewport, locale: "en", reducedMotion: "reduce", ...view });
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    onTestFinished(async () => {
      await context.close();
      await server.close();
      expect(faults).toEqual([]);
    });
    return {
      ...{ model, workspace, home, env, defaults, runtime, openRuntime, server, page },
      open: (route = "") => page.goto(`${server.url}#/${route}`),
      run: async (options = {}) => (await runtime.start({ ...defaults, id: "t", prompt: "ROOT", ...options })).result,
      sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
      press: (name) => page.getByRole("button", { name, exact: true }).last().click(),
      tab: (name) => page.getByRole("tab", { name }).click(),
      /** By its name in the machine. From the map, it first zooms to the selected task. */
      async inState(name) {
        await page.locator(".run-map, .statechart").waitFor();
        const zoom = page.locator(".node[data-selected=true] > header > .button");
        if (await page.locator(".run-map").isVisible()) await zoom.click();
        await page.locator(`[aria-current=step]:is([data-state="${name}"], [data-state$=".${name}"])`).waitFor();
      },
      showsActiveState: () =>
        page.locator("[aria-current=step]").evaluate((state) => {
          const [inner, pane] = [state, state.closest("figure")].map((element) => element.getBoundingClientRect());
          return (
            inner.top >= pane.top && inner.bottom <= pane.bottom && inner.left >= pane.left && inner.right <= pane.right
          );
        }),
      read: (path) => (existsSync(join(workspace, path)) ? readFileSync(join(workspace, path), "utf8") : undefined),
    };
  };
