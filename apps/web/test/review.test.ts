import { byMark, call, finish, perTurn, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { describeInChromium, write } from "./scene.ts";

const fanOut = (messages, more = {}) => ({
  calls: messages.map((message) => call("new_task", { mode: "code", message, ...more })),
});
const statuses = async (s, id = "t") => (await s.runtime.show(id)).children.map(({ status }) => status).join();
const lastTold = (s, mark) =>
  JSON.stringify(s.model.requests.findLast(({ messages }) => messages[0].text.includes(mark)).messages.at(-1));
const WAYS = Object.fromEntries(
  ["ONE", "TWO", "THREE"].map((mark) => [mark, perTurn(write("a.txt", `way ${mark}\n`), finish(`Did ${mark}.`))]),
);

describeInChromium("review on the page", (stage) => {
  it("starts under review, sends comments back with their places, accepts and discards", async () => {
    const one = perTurn(write("a.txt", "first\n"), finish("Tried."), write("a.txt", "second\n"), finish("Mended."));
    const s = await stage(
      byMark({ ONE: one, TWO: perTurn(write("b.txt", "B\n")), ROOT: perTurn(fanOut(["ONE", "TWO"])) }),
    );
    await s.open();
    await s.press("Review subtasks");
    await s.press("Edits");
    await s.page.getByRole("textbox").first().fill("ROOT");
    await s.press("Start the task");
    await s.press("2 waiting for you");
    const [{ id }] = await s.runtime.list();
    const card = (n) => s.page.getByRole("group", { name: `Needs review: ${id}.${n}` });
    const button = (n, name) => card(n).getByRole("button", { name, exact: true });
    await card(1).getByText("+first").waitFor();
    await card(1).getByLabel("What should change?").fill("  \n");
    expect(await button(1, "Send back").isDisabled()).toBe(true);

    await button(1, "Comment on a.txt:1").click();
    await s.page.keyboard.type("Say second.");
    await s.tab("Chat");
    await s.tab("Inbox");
    await card(1).getByText("+first").waitFor();
    await button(1, "Send back").click();
    await card(1).getByText("+second").waitFor();
    expect(s.model.requests.map(({ results }) => results.join()).join()).toContain("a.txt:1\n> +first\nSay second.");
    expect(s.read("a.txt")).toBe("AAA\n");

    await button(1, "Accept").dblclick();
    await until(() => s.read("a.txt") === "second\n");
    await button(2, "Discard").click();
    await s.sees("Nothing waits for you");
    await expect.poll(() => statuses(s, id), { timeout: 20_000 }).toBe("completed,cancelled");
    expect(s.read("b.txt")).toBeUndefined();
  });

  it("compares children that wait for review, and a pick discards only those in view", async () => {
    const s = await stage(byMark({ ...WAYS, ROOT: perTurn(fanOut(Object.keys(WAYS))) }));
    await s.run({ yes: true, review: true });
    await s.open("tasks/t");
    await s.press("Compare t.1, t.2, t.3");
    const dialog = s.page.getByRole("dialog");
    await dialog.getByRole("button", { name: "t.3", exact: true }).click();
    for (const text of ["+way ONE", "+way TWO", "Accepts t.2 and discards t.1."])
      await dialog.getByText(text).waitFor();
    await s.press("Pick this one");
    await expect.poll(() => statuses(s), { timeout: 20_000 }).toBe("cancelled,completed,running");
    expect(s.read("a.txt")).toBe("way TWO\n");
  });

  it("tells a parent which of its held children was picked", async () => {
    const question = use("ask_followup_question", { question: "Which?", follow_up: [] });
    const s = await stage(
      byMark({ ...WAYS, ROOT: perTurn(fanOut(["ONE", "TWO"], { hold: true }), question, question) }),
    );
    await s.run({ yes: true });
    await s.open("tasks/t");
    await s.page.getByRole("treeitem").filter({ hasText: "Held" }).nth(1).waitFor();
    await s.press("Compare t.1, t.2");
    await s.sees("+way TWO");
    await s.press("Pick this one");
    await until(() => lastTold(s, "ROOT").includes("I pick t.2"));
    expect(lastTold(s, "ROOT")).toContain("discard that of t.1");
  });
});
