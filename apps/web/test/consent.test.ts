import { once } from "node:events";
import { createServer } from "node:http";
import { byMark, call, finish, perTurn, until, use } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { describeInChromium, held, write } from "./scene.ts";

const subtask = (message) => call("new_task", { mode: "code", message });
const button = (page, name) => page.getByRole("button", { name, exact: true }).first();
const allowed = (page) => page.locator(".allow [aria-pressed=true]").allTextContents();

/** Clicks a button, and the same spot again once `next` is there. The page's clock stands still in between. */
async function doubleClick(page, target, next) {
  await target.click({ trial: true });
  const { x, y, width, height } = await target.boundingBox();
  const spot = [x + width / 2, y + height / 2];
  const isUnder = (element, [left, top]) => element.contains(document.elementFromPoint(left, top));
  await page.evaluate(() => {
    const { setTimeout } = window;
    const delayed = [];
    window.setTimeout = (callback, ms) => (ms > 400 ? -delayed.push([callback, ms]) : setTimeout(callback, ms));
    window.goOn = () => {
      window.setTimeout = setTimeout;
      for (const timer of delayed) setTimeout(...timer);
    };
  });
  await page.mouse.click(...spot);
  await next.waitFor();
  expect(await next.evaluate(isUnder, spot)).toBe(true);
  await page.mouse.click(...spot);
  await page.evaluate(() => window.goOn());
  await next.click({ trial: true });
}

describeInChromium("consent on the page", (stage) => {
  it("takes a double-click as one click, on Approve, Stop and Resume", async () => {
    const s = await stage(
      byMark({
        ROOT: perTurn({ calls: [subtask("ONE"), subtask("TWO")] }),
        ONE: perTurn(write("one.txt", "1\n"), finish()),
        TWO: perTurn(write("two.txt", "2\n"), finish()),
      }),
    );
    const { page } = s;
    await s.runtime.start({ ...s.defaults, id: "t", prompt: "ROOT", onAsk: "wait" });
    await s.open("tasks/t");
    await s.sees("2 waiting for you");
    await s.tab("Inbox");
    const posted: string[] = [];
    page.on("request", (request) => request.method() === "POST" && posted.push(request.postData()));
    const approve = (card) => button(card, "Approve");
    const second = page.locator(".inbox > div:only-child", { hasText: "two.txt" });
    await doubleClick(page, approve(page).first(), approve(second));
    await until(() => s.read("one.txt") !== undefined);
    await doubleClick(page, button(page, "Stop"), button(page, "Resume"));
    expect(await s.runtime.isRunning("t")).toBe(false);
    await doubleClick(page, button(page, "Resume"), button(page, "Stop"));
    expect(posted.map((body) => JSON.parse(body).type)).toEqual(["decide", "cancel", undefined]);
    expect((await s.runtime.show("t")).waiting).toMatchObject([{ taskId: "t.2" }]);
  });

  it("keeps Allow with its task, through a run and a reload, and lets no toggle undo a refusal", async () => {
    const gate = held(finish("B is done."));
    const s = await stage(
      byMark({
        ROOT: perTurn(use("execute_command", { command: "rm a.txt" }), finish("Kept it.")),
        OTHER: gate.step,
      }),
    );
    const { page } = s;
    await s.run();
    await s.open();
    await s.press("Commands");
    await page.locator("textarea").fill("OTHER");
    await s.press("Start the task");
    await button(page, "Stop").waitFor();
    await page.reload();
    await button(page, "Stop").waitFor();
    expect(await allowed(page)).toEqual(["Commands"]);
    expect(await button(page, "Commands").isDisabled()).toBe(true);

    await page.evaluate(() => location.assign("#/tasks/t"));
    await s.press("Resume");
    await button(page, "Stop").waitFor();
    expect(await allowed(page)).toEqual([]);
    await s.press("Stop");
    await button(page, "Resume").waitFor();
    expect(s.read("a.txt")).toBe("AAA\n");

    const [{ callId }] = (await s.runtime.show("t")).waiting;
    await s.runtime.send({ type: "decide", taskId: "t", callId, decision: { type: "deny" } });
    await s.press("Commands");
    await page.reload();
    await s.press("Approve");
    await s.sees("came too late");
    expect(await allowed(page)).toEqual(["Commands"]);
    await s.press("Resume");
    await s.sees("Kept it.");
    expect(s.read("a.txt")).toBe("AAA\n");
    expect((await s.runtime.history("t")).findLast(({ type }) => type === "run.started").allow).toEqual(["command"]);
    gate.release();
  });

  it("shows all that an approval approves", async () => {
    const patch = (...lines) =>
      use("apply_patch", { patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
    const long = `${`${"word ".repeat(100)}\n`.repeat(600)}THE LAST LINE\n`;
    const cards = [
      [patch("*** Delete File: a.txt"), "Deletes a.txt", "-AAA"],
      [patch("*** Update File: a.txt", "*** Move to: b.txt"), "Creates b.txt", "Deletes a.txt"],
      [patch("*** Delete File: huge.txt"), "Deletes huge.txt", "[the diff is cut here]"],
      [write("long.txt", long), "Creates long.txt", "+THE LAST LINE"],
      [use("execute_command", { command: "{ rm -r out; }", cwd: "web" }), "{ rm -r out; }", 'cwd: "web"'],
    ];
    const files = { "web/out/x": "", "huge.txt": `${"word ".repeat(200)}\n`.repeat(2500) };
    const s = await stage(byMark(Object.fromEntries(cards.map(([reply], n) => [`CARD${n}`, reply]))), { files });
    for (const [n, [, ...shown]] of cards.entries()) {
      await s.run({ id: `t${n}`, prompt: `CARD${n}` });
      await s.open(`tasks/t${n}`);
      const text = await s.page.getByRole("group", { name: `Needs approval: t${n}` }).textContent();
      for (const part of shown) expect(text.includes(part), `card ${n} shows ${part}`).toBe(true);
    }
  });

  it("gives its token to no other port, and keeps it for a reload, a new tab and a download", async () => {
    const s = await stage(() => finish("Finished."));
    await s.run();
    await s.open("tasks/t");
    await s.page.reload();
    await s.sees("Finished.");
    const tab = await s.page.context().newPage();
    await tab.goto(s.page.url());
    await button(tab, "Export").click();
    const [download] = await Promise.all([tab.waitForEvent("download"), button(tab, "Transcript (Markdown)").click()]);
    expect(download.suggestedFilename()).toBe("t.md");

    const other = createServer((request, response) => response.end(JSON.stringify(request.headers)));
    onTestFinished(() => void other.close());
    await once(other.listen(0, "127.0.0.1"), "listening");
    await tab.goto(`http://127.0.0.1:${other.address().port}/api/anything`);
    const reached = await tab.evaluate(() =>
      JSON.stringify([document.body.textContent, localStorage, document.cookie]),
    );
    expect(reached).toContain("user-agent");
    expect(reached + s.page.url()).not.toContain(new URL(s.server.url).searchParams.get("token"));
  });

  it("keeps a message for the task that it was written for", async () => {
    const child = held(finish("Child done."));
    const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "Red" }] });
    const s = await stage(
      byMark({ ROOT: perTurn({ calls: [subtask("ONE"), subtask("TWO")] }), ONE: child.step, TWO: perTurn(question) }),
    );
    const { page } = s;
    const run = await s.runtime.start({ ...s.defaults, id: "t", prompt: "ROOT", onAsk: "wait" });
    const told = async () =>
      (await s.runtime.history("t")).filter((event) => JSON.stringify(event).includes("MY WORDS"));
    await s.open("tasks/t.1");
    await page.getByPlaceholder("Send a message to t.1").fill("MY WORDS");
    child.release();
    await s.sees("t.1, which has ended");
    await s.press("Send");
    await s.sees("The subtask t.1 has ended");
    expect(await page.locator("textarea").inputValue()).toBe("MY WORDS");
    expect(await told()).toEqual([]);

    await s.sees("1 waiting for you");
    run.interrupt();
    await button(page, "Resume").waitFor();
    await s.press("Address it to t");
    await s.press("Send");
    await expect.poll(told, { timeout: 30_000 }).toMatchObject([{ type: "message.queued", taskId: "t" }]);
    expect((await s.runtime.show("t")).waiting).toMatchObject([{ taskId: "t.2", reason: "question" }]);
  });
});
