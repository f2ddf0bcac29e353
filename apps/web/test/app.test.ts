import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { exportTask, startServer } from "@troupe/server";
import { byMark, call, describeWithRedis, finish, perTurn, startRedis, until, use } from "@troupe/testkit";
import { serve } from "@troupe/workers";
import { expect, it, onTestFinished } from "vitest";
import { assets, describeInChromium, held, write } from "./scene.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

describeInChromium("the web app", (stage) => {
  it("starts a task, approves a child's write, moves the chart, scrubs back, restores and forks", async () => {
    const first = held({ text: "Writing **now**.", ...write("new.txt", "from the child\n") });
    const s = await stage(
      byMark({
        ROOT: perTurn({ calls: [call("new_task", { mode: "code", message: "CHILD" })] }, finish("All done.")),
        CHILD: (request) => (request.raw.includes("ANOTHER WAY") ? finish("Forked.") : perTurn(first.step)(request)),
      }),
    );
    const { page } = s;
    await s.open();
    await s.sees("No tasks yet");
    expect(page.url()).not.toContain("token");
    await page.keyboard.type("ROOT @a.t");
    await page.getByRole("option", { name: "@/a.txt" }).waitFor();
    await page.keyboard.press("Enter");
    await page.locator("textarea").evaluate((area, base64) => {
      const clipboardData = new DataTransfer();
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      clipboardData.items.add(new File([bytes], "pixel.png", { type: "image/png" }));
      area.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, PIXEL);
    await page.getByAltText("Image 1").waitFor();
    await page.keyboard.press("Enter");

    await s.inState("waitingForChildren");
    expect(s.model.requests[0].prompt).toContain("AAA");
    expect(s.model.requests[0].messages[0].images).toEqual([`data:image/png;base64,${PIXEL}`]);
    await page.getByRole("tree").press("ArrowDown");
    await s.inState("streaming");
    first.release();
    await s.inState("waitingForPerson");
    expect(await page.locator(".transition.taken").allTextContents()).toEqual(["a call needs you"]);
    await s.tab("Inbox");
    await s.sees("+from the child");
    expect(s.read("new.txt")).toBeUndefined();
    await s.press("Approve");
    await s.inState("ended");
    await page.getByRole("button", { name: "Stop", exact: true }).waitFor({ state: "detached" });
    expect(s.read("new.txt")).toBe("from the child\n");
    await s.tab("Changes");
    await s.sees("+from the child");

    await page.getByRole("separator", { name: "Height of the timeline" }).press("ArrowUp");
    await page.setViewportSize({ width: 1100, height: 520 });
    await expect.poll(s.showsActiveState, { timeout: 30_000 }).toBe(true);
    await page.setViewportSize({ width: 1440, height: 900 });

    await s.tab("Request");
    await s.sees("Request 2 of 2");
    await s.press("Previous request");
    await s.inState("admitting");
    await page.getByRole("button", { name: /^System/ }).click();
    const sent = s.model.requests.find(({ prompt }) => prompt.includes("CHILD"));
    expect(await page.locator(".sheet pre").allTextContents()).toEqual([sent.system, sent.prompt]);
    await s.tab("Chat");
    await page.getByRole("slider").press("ArrowRight");
    await s.inState("streaming");
    await page.getByRole("treeitem", { name: /Asking the model/ }).waitFor();
    expect(await page.getByRole("log").textContent()).toBe("CHILD");

    await s.press("Restore");
    await s.press("Restore");
    await s.sees("1 file restored.");
    expect(s.read("new.txt")).toBeUndefined();
    await s.press("Undo");
    await until(() => s.read("new.txt") !== undefined);
    await s.press("Done");

    await s.press("Fork");
    await page.getByLabel("A message for its next turn").fill("ANOTHER WAY");
    await s.press("Start the fork");
    await s.sees("Forked.");
    expect(s.read("new.txt")).toBeUndefined();

    await page.getByRole("link", { name: "Tasks" }).click();
    await page.reload();
    await page.locator(".list-row").nth(1).waitFor();
    await page.getByRole("searchbox").fill("all DONE");
    await expect
      .poll(() => page.locator(".list-row strong").allTextContents(), { timeout: 30_000 })
      .toEqual(["ROOT @/a.txt"]);
  });

  it("steers a tree that another runtime holds, and catches up after a dropped connection", async () => {
    const question = use("ask_followup_question", { question: "Which?", follow_up: [{ text: "The red one" }] });
    const late = held({ text: "Said while away.", ...write("b.txt", "B\n") });
    const s = await stage(perTurn({ text: "Said before.", ...question }, late.step, finish("Finished.")));
    const other = await s.openRuntime();
    const run = await other.start({ ...s.defaults, id: "t", prompt: "ROOT", onAsk: "wait" });

    const url = new URL(s.server.url);
    const sockets = new Set<Socket>();
    let isDown = false;
    const relay = createServer((socket) => {
      if (isDown) return socket.destroy();
      const onward = connect(Number(url.port), url.hostname);
      for (const end of [socket, onward]) sockets.add(end.on("error", () => {}));
      socket.pipe(onward).pipe(socket);
    }).listen(0, "127.0.0.1");
    const drop = () => sockets.forEach((socket) => void socket.destroy());
    onTestFinished(() => void relay.close(drop()));
    await once(relay, "listening");

    await s.page.goto(`http://127.0.0.1:${relay.address().port}/${url.search}#/tasks/t`);
    await s.press("The red one");
    await s.inState("streaming");
    isDown = true;
    drop();
    await s.sees("Reconnecting");
    late.release();
    await until(async () => (await other.show("t")).waiting.length > 0);
    isDown = false;
    await s.sees("Needs approval");
    expect(await s.page.locator(".entries > .markdown").allTextContents()).toEqual([
      "Said before.",
      "Said while away.",
    ]);

    expect(await s.page.locator(".legend li").allTextContents()).toContain("Waiting for you1");
    await s.page.getByRole("slider").press("ArrowLeft");
    await s.press("Fork");
    await s.page.getByRole("dialog").getByRole("button", { name: "Stop" }).click();
    expect((await run.result).status).toBe("interrupted");
    await s.page.getByRole("button", { name: "Start the fork", disabled: false }).waitFor();
    await s.page.keyboard.press("Escape");
    await s.press("Back to the present");
    await s.press("Resume");
    await s.page.getByRole("button", { name: "Stop", exact: true }).waitFor();
    await s.page.getByPlaceholder("Or say why not").fill("Not that file");
    await s.press("Refuse");
    await s.sees("Finished.");
    expect(s.model.requests.at(-1).results[0]).toContain("Not that file");
    await s.page.getByRole("button", { name: "Stop", exact: true }).waitFor({ state: "detached" });
    await s.page.getByPlaceholder("Send a message to t").fill("One more thing");
    await s.press("Send");
    await until(() => s.model.requests.at(-1).raw.includes("One more thing"));
  });

  it("keeps a model's text as text, served and exported, and replays with no server", async () => {
    const markup = "</script><!--<script><img src=x onerror=alert(1)><b id=made>";
    const text = `${markup}\n\n![seen](http://127.0.0.1:9/pixel.png) [run](javascript:alert(1)) **bold**`;
    const s = await stage(perTurn({ text, ...write("<i>.txt", `${markup}\n`) }, finish(markup)));
    await s.run({ yes: true, prompt: markup });
    const file = join(s.home, "run.html");
    writeFileSync(file, await exportTask(s.runtime, "t", { format: "html", assets }));
    const requested: string[] = [];
    s.page.on("request", (request) => requested.push(request.url()));

    for (const url of [`${s.server.url}#/tasks/t`, pathToFileURL(file).href]) {
      requested.length = 0;
      await s.page.goto(url);
      await s.page.locator("strong", { hasText: "bold" }).waitFor();
      expect(await s.page.locator("h1").textContent()).toBe(markup);
      expect(await s.page.locator("#made, img, a[href^=javascript]").count()).toBe(0);
      expect(requested.filter((one) => !one.startsWith("data:") && new URL(one).host !== new URL(url).host)).toEqual(
        [],
      );
    }
    await s.inState("ended");
    await s.page.getByRole("slider").press("Home");
    await s.page.locator("strong", { hasText: "bold" }).waitFor({ state: "detached" });
    await s.press("Replay");
    await s.inState("ended");
  });

  it("speaks Chinese, fits a sidebar, saves settings, and says what is wrong", async () => {
    const s = await stage(perTurn(write("b.txt", "B\n")), {
      view: { locale: "zh-CN", viewport: { width: 350, height: 700 } },
    });
    await s.page.goto(new URL(s.server.url).origin);
    await s.sees("此页面需要令牌");
    await s.run();
    await s.open("tasks/nobody");
    await s.sees("没有 ID 为 nobody 的任务。");
    await s.open("tasks/t");
    await s.sees("需要批准");
    for (const name of ["待办", "请求", "改动", "任务树", "全景", "对话"]) {
      await s.tab(name);
      expect(await s.page.evaluate(() => document.getElementById("app").scrollWidth)).toBe(350);
    }
    await s.press("批准");
    await until(() => s.read("b.txt") === "B\n");

    const config = join(s.home, "config.yaml");
    writeFileSync(config, "# Mine.\nmaxDepth: 2\nmaxParallel: 3\n");
    await s.open("settings");
    await s.page.getByLabel("语言").selectOption("en");
    await s.page.getByLabel("Commands that never run").fill("git push\n");
    await s.page.getByLabel("Model requests at once").fill("");
    await s.press("Save");
    await s.sees("Saved.");
    expect(readFileSync(config, "utf8")).toBe("# Mine.\nmaxDepth: 2\ndenyCommands:\n  - git push\n");
  });

  it("completes a command, and says when no provider is set up or no answer comes", async () => {
    const s = await stage(perTurn(), { files: { ".roo/commands/ship.md": "Ship it.\n" } });
    const { ANTHROPIC_API_KEY, ...env } = s.env;
    const bare = await startServer({ runtime: s.runtime, env, defaults: { workspace: s.workspace }, assets });
    onTestFinished(() => bare.close());
    await s.page.clock.install();
    await s.page.goto(bare.url);
    await s.sees("No provider is set up");
    await s.page.keyboard.type("/sh");
    await s.page.keyboard.press("Tab");
    expect(await s.page.locator("textarea").inputValue()).toBe("/ship ");

    await s.sees("No tasks yet");
    const unanswered = new Promise((resolve) => s.page.route("**/api/tasks", resolve));
    await s.page.clock.fastForward(2000);
    const route = await unanswered;
    await s.page.clock.fastForward(5000);
    await s.sees("slow to answer");
    await route.continue();
    await s.page.getByText("slow to answer").waitFor({ state: "detached" });
  });

  it("watches a batch, compares its models, shows a row's patch and transcript, and retries", async () => {
    let isMended = false;
    const gate = held(undefined);
    const attempt = async ({ model }) => {
      await gate.step();
      return write("out.txt", model === "good" || isMended ? "right\n" : "wrong\n");
    };
    const s = await stage(perTurn(attempt), { files: { "rows.csv": "id,prompt\none,Do it\n" } });
    const { model, ...defaults } = s.defaults;
    const options = { file: join(s.workspace, "rows.csv"), models: ["good", "bad"], verify: "grep -q right out.txt" };
    await s.runtime.batches.start({ ...defaults, ...options, id: "b", yes: true });
    await s.open("batches");
    await s.page.getByRole("link", { name: /rows\.csv/ }).click();
    await s.page.getByRole("tab", { name: "Running 2" }).waitFor();
    const running = await s.page.locator("[aria-current=step] > span").textContent();
    gate.release();
    await s.page.getByRole("row", { name: /^good.*100%/ }).waitFor();
    await s.page.getByRole("row", { name: /^bad.* 0%/ }).waitFor();
    await s.page.locator("[aria-current=step]", { hasNotText: running }).waitFor();

    await s.tab("Failed");
    await s.page.getByRole("button", { name: /Failed verify/ }).click();
    await s.sees("+wrong");
    expect(await s.page.locator(".batch-row").count()).toBe(1);
    await s.page.getByRole("link", { name: "Open the transcript" }).click();
    await s.inState("ended");
    await s.page.goBack();
    isMended = true;
    await s.press("Retry the rest");
    await s.page.getByRole("tab", { name: "Succeeded 2" }).waitFor();
  });

  describeWithRedis("on a fleet", () => {
    it("shows the queue, a worker's job and its row's task, and cancels the batch", async () => {
      const { url } = await startRedis();
      const never = () => ({ text: "Thinking", cut: { after: 1, how: "stall" } });
      const s = await stage(never, { files: { "rows.csv": "prompt\nDo it\n" }, redis: { url } });
      const file = join(s.workspace, "rows.csv");
      await (await s.runtime.batches.start({ ...s.defaults, id: "b", file, detach: true })).result;
      await s.open("workers");
      await s.sees("No worker is alive");
      await s.page.locator(".figure", { hasText: "Queue depth1" }).waitFor();

      const env = { ...s.env, TROUPE_HOME: join(s.home, "worker") };
      const worker = await serve({ env, redis: url, concurrency: 1, warn() {} });
      onTestFinished(() => worker.drain());
      await s.sees('row "1" of b');
      await until(() => s.model.requests.length > 0);
      await s.open(`tasks/${(await s.runtime.batches.status("b")).rows[0].taskId}`);
      await s.inState("streaming");
      await s.open("batches/b");
      await s.press("Cancel");
      await s.page.getByRole("button", { name: "Retry the rest" }).waitFor();
    });
  });
});
