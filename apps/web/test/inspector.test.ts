import { byMark, call, finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeInChromium, held, write } from "./scene.ts";

const subtask = (message, more = {}) => call("new_task", { mode: "code", message, ...more });
const givesUp = use("attempt_completion", { result: "No such file.", success: false });

describeInChromium("the inspector", (stage) => {
  it("maps a run, says why an agent is stuck and what to do, and zooms to its chart and a call's", async () => {
    const [mending, busy] = [held(write("same.txt", "both\n")), { status: 529, headers: { "retry-after-ms": "1" } }];
    const calls = [subtask("FIRST"), subtask("SECOND"), subtask("HELD", { hold: true }), subtask("LOST")];
    const afterFirst = () => until(() => s.read("same.txt") !== undefined).then(() => finish());
    const s = await stage(
      byMark({
        ROOT: inOrder({ calls }, { error: { status: 401, message: "Revoked" } }, { text: "Back." }),
        FIRST: inOrder({ error: { ...busy, message: "Too busy" } }, write("same.txt", "1\n"), finish()),
        SECOND: perTurn(
          write("same.txt", "2\n"),
          afterFirst,
          use("read_file", { path: "same.txt" }),
          mending.step,
          finish(),
        ),
        HELD: perTurn(write("held.txt", "H\n"), finish()),
        LOST: perTurn(givesUp),
      }),
    );
    const { page } = s;
    const run = await s.runtime.start({ ...s.defaults, id: "t", prompt: "ROOT", yes: true });
    await s.open("tasks/t");
    const card = (id) => page.locator(`.node[data-task="${id}"]`);
    const edges = () => page.locator(".edge").allTextContents();
    await expect.poll(edges, { timeout: 60_000 }).toEqual(["merged", "sent back", "held", ""]);
    await card("t").getByText("Waiting for").waitFor();
    await card("t.4").getByText("It gave up.").waitFor();
    await card("t.3").getByRole("button", { name: "See its changes" }).click();
    await s.sees("+H");
    mending.release();
    await card("t.2").getByText("sent back once").waitFor();
    expect((await run.result).error).toContain("(the key is from ANTHROPIC_API_KEY)");
    await card("t").getByText("wants a valid key in ANTHROPIC_API_KEY").waitFor();

    await s.press("Open the chart of FIRST");
    await s.inState("ended");
    const details = page.getByRole("region", { name: "Details" });
    const state = (id) => page.locator(`[data-state="${id}"]`);
    expect(await state("paused").count()).toBe(0);
    await state("requesting.streaming").click();
    expect(await details.textContent()).toMatch(/Asking the model.*the reply is arriving.*Visits3Time in all\d/);
    await page.getByRole("button", { name: /another try may work$/ }).click();
    await s.inState("backingOff");
    expect(await details.textContent()).toMatch(/Why: another try may work\.HTTP 529: Too busy.*event \d+/);
    await page.getByRole("button", { name: /^Show \d\d branches not taken/ }).click();
    await state("paused").waitFor();
    await page.getByRole("button", { name: /the turn is ready$/ }).press("Enter");
    await s.inState("queued");
    // Its rival, "a summary is needed first", leads to the same state on the same event.
    expect(await page.locator(".transition.taken").allTextContents()).toEqual(["the turn is ready"]);
    await s.press("The next time");
    await details.getByText("2 of 2").waitFor();
    await details.getByRole("button", { name: "write same.txt" }).click();
    await s.inState("settled");
    await s.sees("Saving a checkpoint");

    await s.press("To the end");
    await s.press("Map");
    await s.press("Ask for another try");
    await until(() => s.model.requests.at(-1).raw.includes("Subtask t.4 failed."));
  });

  it("shows a crowd as tiles in Chinese, and a request on the wire and where it left the last", async () => {
    const calls = Array.from({ length: 9 }, (_, n) => subtask(n === 4 ? "LOST" : `PART ${n}`, { mode: "ask" }));
    const switched = use("switch_mode", { mode_slug: "debug", reason: "To look closer" });
    const s = await stage(
      byMark({ ROOT: perTurn({ calls }, switched, finish()), LOST: perTurn(givesUp), PART: perTurn(finish()) }),
      { view: { locale: "zh-CN" } },
    );
    const { page } = s;
    await s.run({ yes: true });
    const fetched: string[] = [];
    page.on("request", (request) => fetched.push(request.url()));
    await s.open("tasks/t");
    await page.locator(".crowd .node", { hasText: "它放弃了" }).waitFor();
    expect(await page.locator(".crowd .legend li").allTextContents()).toEqual(["1 失败", "8 已完成"]);
    await page.getByRole("link", { name: "PART 8 · 已完成" }).click();
    await page.locator(".node[data-selected=true]", { hasText: "PART 8" }).waitFor();
    await s.press("显示为卡片");
    expect(await page.locator(".node").count()).toBe(10);

    await page.locator(".node").getByRole("link", { name: "ROOT" }).click();
    await s.tab("请求");
    await s.sees("不再延续上一次请求");
    await s.sees("任务切换了模式");
    await s.press("上一次请求");
    await s.sees("保留 1 条消息，新增 2 条");
    expect(fetched.filter((url) => /requests|layout/.test(url))).toEqual([]);
    const response = page.waitForResponse(/requests/);
    await s.tab("实际发送");
    await s.sees(`POST ${s.model.url}/v1/messages`);
    await page.getByRole("button", { name: /^请求头/ }).click();
    await s.sees("[ANTHROPIC_API_KEY]");
    const wire = await (await response).text();
    expect(wire).not.toContain(s.env.ANTHROPIC_API_KEY);
    expect(JSON.parse(wire).body).toBe(s.model.requests.filter(({ prompt }) => prompt.includes("ROOT"))[1].raw);
    await s.inState("admitting");
    await s.sees("确认本次运行还能再发请求");
  });
});
