import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byMark, call, cleanEnv, finish, perTurn, scratchDir, startModel, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { root } from "../../../scripts/lib/repo.mjs";
import { openBrowser, startCodeServer } from "./code-server.ts";
import { workbench } from "./workbench.ts";

const KEY = "sk-test-not-a-real-key";

const TOTAL = `// @ts-check

/** @param {{ cents: number, count: number }[]} items */
export function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.cents * item.cuont;
  }
  return sum;
}
`;

const FILES = {
  "till/total.js": TOTAL,
  "till/private.json": '{ "broken": }\n',
  "till/.vscode/settings.json": "{}",
  "till/.rooignore": "private.json\n",
  "till/slow.sh": "echo once >> ran\nuntil [ -e go ]; do sleep 0.1; done\necho went on\n",
};

const edit = (old_string, new_string) => use("edit", { file_path: "total.js", old_string, new_string });

const script = byMark({
  "Find what is wrong": perTurn(
    { calls: [call("search_files", { path: ".", regex: "cuont" }), call("read_file", { path: "total.js" })] },
    { text: "`cuont` is a typo for `count`, so every total is `NaN`.", ...edit("cuont", "count") },
    finish("Totals are numbers again."),
  ),
  "Improve this": perTurn(edit("let sum", "var sum"), finish("Left as it was.")),
  "Explain this terminal": { text: "The shell did a sum." },
  SLOW: perTurn(use("execute_command", { command: "sh slow.sh" }), finish("The slow one is done.")),
  CRASH: perTurn(use("write_to_file", { path: "after.txt", content: "kept\n" }), finish("Nothing was lost.")),
  "@problems": finish("Those are the problems."),
});

it("works in VS Code, from a first run to a crash", async () => {
  const model = await startModel(script);
  const folder = join(scratchDir(FILES), "till");
  const { url, home, runtimePid } = await startCodeServer({ ANTHROPIC_BASE_URL: model.url });
  const page = await openBrowser();
  const { app, sidebar, inspector, command, open, answer, row, input, toast, tab, widenSidebar, step } =
    workbench(page);
  const read = (path) => readFileSync(join(folder, path), "utf8");
  const prompt = app.locator(".composer textarea");
  const asked = (mark, turn = 0) =>
    until(() => model.requests.find((one) => one.prompt.includes(mark) && one.turn === turn));
  /** The map shows a result too. */
  const said = (text) => app.getByRole("tabpanel", { name: "Chat" }).getByText(text).waitFor();
  const approve = () => app.getByRole("button", { name: "Approve", exact: true }).click();
  async function newTask(text) {
    await command("Troupe: New Task");
    await app.getByRole("searchbox").waitFor();
    await prompt.fill(text);
    await prompt.press("Enter");
  }
  async function openLink(path) {
    await command("Developer: Open URL");
    await answer(`code-oss://troupe.troupe${path}`);
    await page.locator(".monaco-dialog-box").getByRole("button", { name: "Open" }).click();
  }
  await page.goto(`${url}/?folder=${folder}`);

  await step("starts nothing until the folder is trusted", async () => {
    await page.locator(".activitybar").getByRole("tab", { name: "Troupe" }).click();
    await sidebar.getByText("Manage Workspace Trust").click();
    expect(runtimePid()).toBeUndefined();
    await page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await prompt.waitFor();
    await page
      .locator(".monaco-modal-editor-block")
      .getByRole("button", { name: /^Close/ })
      .click();
  });

  await step("takes a key into secret storage", async () => {
    const keyless = runtimePid();
    await toast("needs a model").getByRole("button", { name: "Set an API Key" }).click();
    await row("ANTHROPIC_API_KEY").click();
    await page.getByText("to be kept in").first().waitFor();
    await input.fill("two words");
    await page.getByText("A key is one word").first().waitFor();
    await answer(` ${KEY} `);
    await until(() => runtimePid() !== keyless);
    await prompt.waitFor();
  });

  await step("refuses to quote an ignored file", async () => {
    await open("private.json");
    await page.locator(".squiggly-error").waitFor();
    await command("Troupe: Explain Code");
    await toast("ignored by the project's rules").waitFor();
    await command("Notifications: Clear All Notifications");
  });

  await step("adds code to the prompt, and sends nothing", async () => {
    await open("total.js");
    await page.locator(".view-line", { hasText: "cuont" }).click();
    await page.locator(".squiggly-error").waitFor();
    await page.keyboard.press("Control+K");
    await page.keyboard.press("Control+A");
    await until(async () => (await prompt.inputValue()).includes("`total.js:7`\n```javascript\n    sum +="));
    expect(model.requests).toEqual([]);
  });

  await step("tells of tabs and problems, but for those ignored", async () => {
    await prompt.fill("List @problems please");
    await prompt.press("Enter");
    const { prompt: sent, headers } = await asked("@problems");
    expect(Object.values(headers).join()).toContain(KEY);
    expect(sent).toContain("editor:\ntotal.js (active)\n");
    expect(sent).toContain("The editor shows:\ntotal.js:7: error: Property 'cuont'");
    expect(sent).not.toContain("private.json");
    await said("Those are the problems.");
    await tab("private.json").click({ button: "middle" });
  });

  await step("fixes from the light bulb, through the diff view", async () => {
    await widenSidebar();
    await page.locator(".view-line").getByText("cuont").click();
    await page.locator(".lightBulbWidget, .glyph-margin-widgets [class*=lightbulb]").filter({ visible: true }).click();
    await page.locator(".action-widget").getByText("Fix with Troupe").hover({ force: true });
    await page.mouse.down();
    await page.mouse.up();
    await tab("total.js (proposed)").waitFor();
    await page.locator(".monaco-diff-editor .char-insert").first().waitFor();
    await app.getByRole("button", { name: "Approve", exact: true }).waitFor();
    expect((await asked("Find what is wrong", 1)).results[0]).toContain("item.cuont");
    expect(read("total.js")).toBe(TOTAL);
    if (process.env.PICTURE) await page.screenshot({ path: join(root, "docs/images/vscode.png") });

    await page.locator(".editor-actions").getByRole("button", { name: "Approve This Edit" }).click();
    await said("Totals are numbers again.");
    await tab("(proposed)").waitFor({ state: "detached" });
    expect(read("total.js")).toBe(TOTAL.replace("cuont", "count"));
  });

  await step("denies an edit with a reason", async () => {
    await open("total.js");
    await command("Troupe: Improve Code");
    await page.locator(".editor-actions").getByRole("button", { name: "Deny This Edit" }).click();
    await answer("No var, please.");
    expect((await asked("Improve this", 1)).results[0]).toContain("No var, please.");
    expect(read("total.js")).toContain("let sum");
  });

  await step("explains the last command, and keeps the clipboard", async () => {
    await page.evaluate(() => navigator.clipboard.writeText("mine"));
    await command("Terminal: Create New Terminal");
    await page.locator(".terminal-command-decoration").waitFor();
    await page.keyboard.type("echo sum=$((6*7))\n");
    await page.locator(".terminal-command-decoration.codicon-terminal-decoration-success").waitFor();
    await command("Troupe: Explain Terminal Output");
    expect((await asked("Explain this terminal")).prompt).toMatch(/```console\necho sum=.*\nsum=42\n```/);
    await app.getByText("The shell did a sum.").first().waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("mine");
    await command("Terminal: Kill All Terminals");
  });

  await step("keeps a command running through a reload", async () => {
    const before = runtimePid();
    await newTask("SLOW");
    await approve();
    await until(() => existsSync(join(folder, "ran")));
    await page.reload();
    await app.getByText("sh slow.sh").first().waitFor();
    expect(runtimePid()).toBe(before);
  });

  await step("keeps a save during that command out of the task's changes", async () => {
    await open("total.js");
    await page.keyboard.press("Control+End");
    await page.keyboard.type("// mine");
    await page.keyboard.press("Control+S");
    await until(() => read("total.js").includes("// mine"));
    await page.locator(".tabs-container .tab.dirty").waitFor({ state: "detached" });
    writeFileSync(join(folder, "go"), "");
    await said("The slow one is done.");
    expect((await asked("SLOW", 1)).results[0]).toContain("went on");
    expect(read("ran")).toBe("once\n");
    const env = { ...cleanEnv(home), TROUPE_HOME: join(home, "troupe") };
    const diff = execFileSync(process.execPath, [join(root, "bin/troupe.js"), "diff", "--last"], { cwd: folder, env });
    expect(`${diff}`).toContain("+once");
    expect(`${diff}`).not.toContain("total.js");
  });

  await step("shows that the runtime died", async () => {
    await newTask("CRASH");
    await tab("after.txt (proposed)").waitFor();
    process.kill(runtimePid(), "SIGKILL");
    await sidebar.getByText("runtime has stopped").waitFor();
    await tab("(proposed)").waitFor({ state: "detached" });
  });

  await step("resumes what it was running", async () => {
    await sidebar.getByText("Restart and Resume 1 Task").click();
    await tab("after.txt (proposed)").waitFor();
    await approve();
    await said("Nothing was lost.");
    expect(read("after.txt")).toBe("kept\n");
  });

  await step("opens a task from a link, and starts none", async () => {
    const { length: requests } = model.requests;
    await command("Troupe: History");
    const href = await app.getByRole("link", { name: "SLOW" }).getAttribute("href");
    await openLink("/new?prompt=SLOW");
    await toast("no link to a task").waitFor();
    await openLink("/task/nobody");
    await toast("nobody").waitFor();
    await openLink(`/task/${href.split("/").at(-1)}?prompt=CRASH`);
    await said("The slow one is done.");
    expect(model.requests).toHaveLength(requests);
    await command("Notifications: Clear All Notifications");
  });

  await step("opens the inspector in a tab", async () => {
    await command("Troupe: Open the Inspector");
    await inspector.getByText("The slow one is done.").first().waitFor();
    await page.keyboard.press("F1");
    await input.press("Escape");
  });

  await step("speaks Chinese", async () => {
    writeFileSync(join(folder, ".vscode/settings.json"), '{ "troupe.language": "zh-CN" }');
    await app.getByText("已完成").filter({ visible: true }).first().waitFor();
    await command("Troupe: Show Proposed Edits");
    await toast("没有待批准的修改").waitFor();
  });

  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  expect(paths.filter((path) => existsSync(path) && readFileSync(path).includes(KEY))).toEqual([]);
});
