import { join } from "node:path";
import { byMark, call, finish, perTurn, use } from "@troupe/testkit";
import axe from "axe-core";
import { expect, it } from "vitest";
import { describeInChromium, write } from "./scene.ts";

const script = () =>
  byMark({
    ROOT: perTurn(
      { text: "I **delegate**.", calls: [call("new_task", { mode: "code", message: "ONE" })] },
      finish("All is done."),
    ),
    ONE: perTurn(
      write("b.txt", "B\n"),
      use("ask_followup_question", { question: "Which?", follow_up: [{ text: "Red" }] }),
      finish(),
    ),
    ROW: perTurn(write("row.txt", "R\n"), finish()),
  });

/** What axe finds on the page as it stands: by all its rules, and in the dark theme for contrast. */
async function violationsOn(page): Promise<string[]> {
  await page.locator(".loading").waitFor({ state: "detached" });
  if (!(await page.evaluate("window.axe !== undefined"))) await page.evaluate(axe.source);
  const found: string[] = [];
  for (const [colorScheme, options] of [
    ["dark", { runOnly: "color-contrast" }],
    ["light", {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(
      (given) => window.axe.run({ ...given, resultTypes: ["violations"] }),
      options,
    );
    found.push(
      ...violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${colorScheme} ${id}: ${node.target} ${node.any[0]?.message ?? ""}`),
      ),
    );
  }
  return found;
}

/** Presses Tab until the element has the focus, which must show. */
async function tabTo(page, target): Promise<void> {
  await target.waitFor();
  const element = await target.elementHandle();
  for (let presses = 0; !(await element.evaluate((one) => one.matches(":focus-visible"))); presses++) {
    if (presses > 80) throw new Error(`Tab does not reach ${target}.`);
    await page.keyboard.press("Tab");
  }
}

describeInChromium("the page for everyone", (stage) => {
  it("gives axe nothing to report on its main pages", async () => {
    const s = await stage(script(), { files: { "rows.csv": "prompt\nROW\n" } });
    const { page } = s;
    const check = async (name) => expect.soft(await violationsOn(page), name).toEqual([]);
    await s.run();
    await (await s.runtime.batches.start({ ...s.defaults, id: "b", file: join(s.workspace, "rows.csv"), yes: true }))
      .result;
    await s.open();
    await s.sees("waiting for you");
    await check("home");
    await s.open("tasks/t.1");
    await page.getByRole("button", { name: "Approve" }).click({ trial: true });
    await check("chat and map");
    await s.tab("Request");
    await page.locator(".node[data-selected=true] > header > .button").click();
    await page.locator(".statechart").waitFor();
    await check("request and chart");
    await s.open("batches/b");
    await page.locator(".batch-row > button").first().click();
    await s.sees("row.txt");
    await check("batch");
    await s.open("settings");
    await s.sees("Your prices");
    await check("settings");
    await s.press("Add a mode");
    await check("dialog");
  });

  it("starts, approves, answers, undoes and deletes a task by keyboard alone", async () => {
    const s = await stage(script());
    const { page } = s;
    const { keyboard } = page;
    async function press(name, role = "button") {
      const target = page.getByRole(role, { name, disabled: false }).last();
      await tabTo(page, target);
      await target.click({ trial: true });
      await keyboard.press("Enter");
    }
    await s.open();
    await page.locator("textarea:focus").waitFor();
    await keyboard.type("ROOT\n");
    await press("1 waiting for you");
    await press(/^Approve$/);
    await tabTo(page, page.getByLabel("Your answer"));
    await keyboard.type("Blue\n");
    await s.sees("All is done.");

    await tabTo(page, page.getByRole("tree"));
    await keyboard.press("ArrowDown");
    await page.waitForURL(/\.1$/);
    await press(/ONE/);
    await page.locator(".statechart").waitFor();
    await tabTo(page, page.getByRole("tab", { name: "Inbox" }));
    await keyboard.press("ArrowRight");
    await keyboard.press("ArrowRight");
    await press("Undo all");
    await press(/^Restore$/);
    await s.sees("1 file restored.");
    await press("Done");
    expect(s.read("b.txt")).toBeUndefined();
    expect(await page.locator(":focus").innerText()).toBe("Undo all");

    await press("Troupe", "link");
    await press(/^Delete /);
    await press(/^Delete$/);
    await s.sees("No tasks yet");
  });
});
