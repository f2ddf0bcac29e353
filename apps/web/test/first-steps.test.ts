// What a new user meets first: setting up, the settings, writing, and going back.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startServer } from "@troupe/server";
import { byMark, call, finish, perTurn, until, use } from "@troupe/testkit";
import { expect, it, onTestFinished } from "vitest";
import { assets, describeInChromium, held, write } from "./scene.ts";

const subtask = (message) => call("new_task", { mode: "code", message });
const ask = (question) => use("ask_followup_question", { question, follow_up: [{ text: "Red" }] });

describeInChromium("a new user's first steps", (stage) => {
  it("leads from a broken config and no provider to a task on a local model", async () => {
    const s = await stage(perTurn(finish("It works."), { error: { status: 400, message: "No more." } }));
    const { page } = s;
    const { ANTHROPIC_API_KEY, ...env } = s.env;
    const bare = await startServer({ runtime: s.runtime, env, defaults: { workspace: s.workspace }, assets });
    onTestFinished(() => bare.close());
    const config = join(s.home, "config.yaml");
    writeFileSync(config, "# Mine.\nmaxParallel: many\n");
    await page.goto(bare.url);
    await s.sees(/No task can start.*config.yaml:2: maxParallel/);
    writeFileSync(config, "# Mine.\nmaxParallel: 2\n");
    await s.press("Try again");

    s.model.listed = ["local-one"];
    await page.getByLabel("Kind of server").selectOption("lmstudio");
    await page.getByLabel("Base URL").fill(`${new URL(bare.url).origin}/v1`);
    await s.press("Find its models");
    await s.sees("No list of models came from");
    expect(readFileSync(config, "utf8")).not.toContain("lmstudio");
    await page.getByLabel("Base URL").fill(`${s.model.url}/v1`);
    await s.press("Find its models");
    await s.press("Use this model");
    await page.getByText("No provider is set up").waitFor({ state: "detached" });

    await page.locator("textarea").fill("Read @/gone.txt");
    await page.reload();
    await s.press("Start the task");
    await s.sees("It works.");
    await page.reload();
    await s.sees("@/gone.txt was not attached");
    expect(await page.getByText("was not attached").count()).toBe(1);
    await page.locator("textarea").fill("More");
    await s.press("Send");
    await page.locator(".ending", { hasText: "No more." }).waitFor();
    expect(await page.getByRole("log").getByText("No more.").count()).toBe(1);
  });

  it("says when a setting cannot work or does not count, and edits prices and modes", async () => {
    const s = await stage(() => finish());
    const { page } = s;
    const dialog = page.getByRole("dialog");
    await s.open("settings");
    await page.getByRole("combobox", { name: /^Model/ }).fill("mine");
    await page.reload();
    await s.press("Save");
    await s.sees("not all of it counts here");
    await s.sees("A flag given to Troupe overrides this: scripted");

    const budget = page.getByLabel("Budget for a tree");
    await budget.fill("0");
    await s.press("Save");
    await s.sees("must be more than 0");
    await budget.fill("5");
    await s.press("Save");
    await s.sees("no task can start with it");
    await s.sees("scripted has none");
    await s.press("Add a price");
    await dialog.getByLabel("Input").fill("1");
    await dialog.getByLabel("Output").fill("2.5");
    await s.press("Save");
    await s.sees("Input $1 · Output $2.5");
    await page.getByText("scripted has none").waitFor({ state: "detached" });

    await s.press("Add a mode");
    await dialog.getByLabel("Slug").fill("docs");
    await dialog.getByLabel("Name").fill("Writer");
    await dialog.getByLabel("Role").fill("You write manuals.");
    await dialog.getByRole("button", { name: "Edits" }).click();
    await dialog.getByLabel("Files that it may edit").fill("\\.md$");
    await dialog.getByRole("button", { name: "Save" }).click();
    await s.sees("Yours");
    expect(await s.run({ mode: "docs" })).toMatchObject({
      status: "completed",
      usage: { costUsd: expect.any(Number) },
    });
    expect(JSON.stringify(s.model.requests)).toContain("You write manuals.");
  });

  it("loses nothing that was typed, takes an answer in the main box, and marks what is queued", async () => {
    const gate = held(write("b.txt", "B\n"));
    const s = await stage(perTurn(gate.step, use("read_file", {}), ask("Which?"), finish("**注意：**完成")));
    const { page } = s;
    await s.runtime.start({ ...s.defaults, id: "t", prompt: "ROOT", onAsk: "wait" });
    await s.open("tasks/t");
    const box = page.locator(".composer textarea");
    await until(() => s.model.requests.length > 0);
    await box.fill("Be brief.");
    await s.press("Send");
    await s.sees("Queued for its next turn");
    gate.release();

    await page.getByLabel("Or say why not").fill("Blue");
    await box.fill("Sky");
    await s.tab("Inbox");
    await page.reload();
    await s.press("Approve");
    await page.getByPlaceholder("Answer the question of t").waitFor();
    expect(await box.inputValue()).toBe("Sky\n\nBlue");
    await s.press("Send");
    await page.locator(".ending strong", { hasText: "注意：" }).waitFor();
    const shown = await page.locator("main").innerText();
    expect(shown).toContain("Sky\n\nBlue");
    expect(shown).toContain("malformed");
    expect(shown).not.toMatch(/user_message|\*\*|Invalid arguments|Queued for its next turn/);
  });

  it("cancels a subtask of a stopped tree, knows its subtasks, and exports when narrow", async () => {
    const s = await stage(
      byMark({ ROOT: perTurn({ calls: [subtask("ONE")] }, finish("Without it.")), ONE: perTurn(ask("Which?")) }),
      { view: { viewport: { width: 400, height: 700 } } },
    );
    await s.run();
    await s.open("tasks/t.7");
    await s.sees("There is no subtask t.7");
    await s.open("tasks/t.1");
    await s.press("Cancel t.1");
    await s.sees("t.1 is cancelled");
    await s.press("Resume");
    await s.sees("The user cancelled this subtask.");
    await s.press("Export");
    const [download] = await Promise.all([s.page.waitForEvent("download"), s.press("Transcript (Markdown)")]);
    expect(download.suggestedFilename()).toBe("t.md");
  });

  it("shows every kind of change, and what going back has made of it", async () => {
    const command =
      "mkdir 'plan b'; echo x > 'plan b/notes.txt'; echo y > 说明.md; printf '\\0' > pic; chmod +x run; rm a.txt";
    const s = await stage(
      byMark({
        ROOT: perTurn({ calls: [subtask("ONE")] }, finish("All done.")),
        ONE: perTurn(use("execute_command", { command }), finish()),
      }),
      { files: { run: "true\n" } },
    );
    const { page } = s;
    await s.run({ yes: true });
    await s.open("tasks/t.1");
    await s.tab("Changes");
    const files = page.locator(".patch .fold > button");
    await files.first().waitFor();
    expect((await files.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim())).toEqual([
      "Deletes a.txt +0 −1",
      "Creates pic binary",
      "Creates plan b/notes.txt +1 −0",
      "run permissions changed",
      "Creates 说明.md +1 −0",
    ]);
    await s.press("Undo all");
    await s.press("Restore");
    await s.sees("No file has changed");
    await s.press("Undo");
    await s.sees("5 files put back as before the restore");
    await s.press("Done");
    await s.sees("说明.md");

    await s.runtime.restore("t", { conversation: true });
    await s.open("tasks/t");
    await s.tab("Chat");
    await s.sees("The model no longer sees this");
    expect(await page.getByRole("log").innerText()).not.toContain("All done.");
    await page.getByRole("slider", { name: "Time" }).press("Home");
    await s.press("Fork");
    expect(await page.getByLabel("What you write here takes its place").inputValue()).toBe("ROOT");
  });
});
