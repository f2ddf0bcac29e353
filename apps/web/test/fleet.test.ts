import { join } from "node:path";
import { createRuntime } from "@troupe/runtime";
import { byMark, describeWithRedis, finish, perTurn, startRedis, until, use } from "@troupe/testkit";
import { Broker, serve } from "@troupe/workers";
import { expect, it, onTestFinished } from "vitest";
import { announce } from "../../../packages/workers/src/worker/presence.ts";
import { describeInChromium, held, write } from "./scene.ts";

const LONG = "src/components/settings/account/notifications/preferences/email";
const question = use("ask_followup_question", { question: "Which colour?", follow_up: [{ text: "Red" }] });

const start = (s, more = {}) =>
  s.runtime.batches.start({ ...s.defaults, id: "b", file: join(s.workspace, "rows.csv"), ...more });
const openRow = (s, text) => s.page.locator(".batch-row > button", { hasText: text }).click();

describeInChromium("the fleet's pages", (stage) => {
  it("answers a row, asks before a retry merges, keeps its filters, opens the report and deletes the batch", async () => {
    const rows = `id,prompt,verify\n${LONG}/Daily.tsx,ASK for it,\n${LONG}/Weekly.tsx,WRONG on purpose,grep -q right {{id}}\n`;
    const s = await stage(
      byMark({
        ASK: perTurn(question, write("red.txt", "R\n")),
        WRONG: perTurn(write("w.txt", "W\n"), finish("A Needle.")),
      }),
      { files: { "rows.csv": rows }, view: { viewport: { width: 900, height: 900 } } },
    );
    const { page } = s;
    await (await start(s, { yes: true, apply: true })).result;
    await s.open("batches");
    await page.getByRole("link", { name: /1 waiting for you/ }).click();
    await page.getByRole("tab", { name: "Failed 1" }).waitFor();
    const clipped = page
      .locator(".batch-row strong")
      .evaluateAll((ids) => ids.map((id) => id.scrollWidth > id.clientWidth));
    expect(await clipped).toEqual([false, false]);

    await openRow(s, "Needs you");
    await s.sees(`merges its successful rows into ${s.workspace}`);
    await s.sees("Which colour?");
    await s.press("Red");
    await page.getByRole("button", { name: /Daily.*Applied/ }).waitFor();
    expect(s.read("red.txt")).toBe("R\n");

    await s.tab("Failed");
    await page.getByRole("searchbox").fill("needle");
    await page.waitForURL(/search=needle/);
    await openRow(s, "Failed verify");
    await page.getByRole("link", { name: "Open the transcript" }).click();
    await page.waitForURL(/#\/tasks/);
    await page.goBack();
    await s.sees(`This check failed: grep -q right ${LONG}/Weekly.tsx`);
    expect([await page.getByRole("searchbox").inputValue(), await page.locator(".batch-row").count()]).toEqual([
      "needle",
      1,
    ]);

    const [report] = await Promise.all([
      page.context().waitForEvent("page"),
      page.getByRole("link", { name: "Report" }).click(),
    ]);
    await report.getByText("Weekly.tsx").first().click();
    expect(await report.locator(".bar").evaluate((bar) => getComputedStyle(bar).display)).toBe("flex");
    await report.getByRole("link", { name: "Patch" }).click();
    await report.getByText("+++ b/w.txt").waitFor();
    await report.close();

    const asked = s.model.requests.length;
    await s.press("Retry the rest");
    await page.getByRole("dialog").getByText(s.workspace).waitFor();
    expect(s.model.requests.length).toBe(asked);
    await s.press("Retry without merging");
    await until(
      async () => s.model.requests.length > asked && (await s.runtime.batches.status("b")).status === "failed",
    );
    expect((await s.runtime.batches.status("b")).applies).toBe(false);

    await s.press("Delete b");
    await page.getByRole("dialog").getByText(`${LONG}/Weekly.tsx`).waitFor();
    await s.press("Delete with that work");
    await s.sees("No batches yet");
  });

  describeWithRedis("with a Redis", () => {
    it("starts, lists, finds and deletes this machine's tasks, and tells of workers that are missing or dead", async () => {
      const { url } = await startRedis();
      const gate = held(finish());
      const s = await stage(
        byMark({
          EARLIER: perTurn(),
          NEW: perTurn(use("read_file", { path: "a.txt" })),
          ROW: perTurn(write("b.txt", "B\n"), gate.step),
        }),
        { files: { "rows.csv": "id,prompt\nsrc/a b?.ts,ROW\n" }, redis: { url } },
      );
      const { page } = s;
      const plain = await createRuntime({ env: s.env });
      onTestFinished(() => plain.close());
      const prompt = `EARLIER ${"and so on ".repeat(50)}Needle`;
      await (await plain.start({ ...s.defaults, id: "earlier", prompt, redis: url })).result;
      await (await start(s, { detach: true })).result;

      await s.open();
      await s.sees("No worker is alive");
      const env = { ...s.env, TROUPE_HOME: join(s.home, "worker") };
      const worker = await serve({ env, redis: url, concurrency: 2, warn() {} });
      onTestFinished(() => worker.abort().then(worker.drain));
      await page.locator("textarea").fill("NEW");
      await s.press("Start the task");
      await page.getByRole("banner").getByText("Completed").waitFor();
      const [{ id }] = await plain.list();
      expect((await plain.history(id)).find(({ type }) => type === "run.started").options.redis).toBe(url);

      await until(async () => (await s.runtime.batches.status("b")).status === "blocked");
      await page.goBack();
      await expect.poll(() => page.locator(".list-row").count(), { timeout: 30_000 }).toBe(2);
      await page.getByRole("searchbox").fill("needle");
      await page.locator("q", { hasText: "Needle" }).click();
      await page.waitForURL(/tasks\/earlier/);
      await page.goBack();
      expect(await page.getByRole("searchbox").inputValue()).toBe("needle");
      await s.sees("Needle");
      await s.press("Delete earlier");
      await s.press("Delete");
      await s.sees("No task matches");

      await s.open("batches/b?show=blocked");
      await openRow(s, "Needs you");
      await s.press("Approve");
      const broker = await Broker.connect(url, { warn() {} });
      onTestFinished(() => broker.close());
      const running = await until(async () =>
        (await s.runtime.batches.fleet()).workers.find(({ jobs }) => jobs[0]?.row),
      );
      await announce(broker, { ...running, id: "lost", folders: [] }, 1);
      await s.sees("1 worker died (lost)");
      await page.getByRole("link", { name: "Workers" }).click();
      await page.locator(".worker", { hasText: /lost.*Dead/ }).waitFor();
      await page.getByRole("link", { name: 'row "src/a b?.ts" of b' }).first().click();
      gate.release();
      await s.sees("+B");
    });
  });
});
