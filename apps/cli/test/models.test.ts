import { until } from "@troupe/testkit";
import { expect, it } from "vitest";
import { editorOf } from "./editor.ts";
import { JSON_OUTPUT, stage } from "./harness.ts";
import { KEYS } from "./tui/pty.ts";
import { seat } from "./tui/seat.ts";

it("lists what the server has, and what Troupe knows when the server does not say", async () => {
  const s = await stage();
  const anthropic = { TROUPE_PROVIDER: "anthropic", TROUPE_BASE_URL: s.model.url, ANTHROPIC_API_KEY: "dummy" };
  const [known, unknown] = await Promise.all([
    s.start(["models", "SONNET", ...JSON_OUTPUT], { env: anthropic }).exited,
    s.troupe("models"),
  ]);
  expect(known.stderr).toContain("Could not get the list of models from anthropic. HTTP 404");
  expect(known.json[0]).toMatchObject({
    provider: "anthropic",
    id: expect.stringContaining("sonnet"),
    source: "catalogue",
  });
  expect(unknown).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("HTTP 404") });

  s.model.listed = ["odd\x1b[2Jone", known.json[0].id];
  const { stdout } = await s.start(["models"], { env: anthropic }).exited;
  expect(stdout).toMatch(
    /^MODEL +WINDOW +INPUT +CACHED +OUTPUT\nclaude-sonnet\S+ +\S+[kM]( +\$\S+){3}\noddone( +-){4}\n/,
  );
});

it("offers the server's models in the terminal", async () => {
  const s = await stage(() => ({ text: "Hello there." }));
  s.model.listed = ["scripted", "served-one"];
  const t = seat(s, []);
  await t.sees("What shall we do?");
  t.say("/model");
  await t.sees("served-one");
  t.type(KEYS.down, KEYS.enter);
  await t.sees("code · served-one");
  t.say("hello");
  await t.hears("Hello there.");
  expect(s.model.requests.map(({ model }) => model)).toEqual(["served-one"]);
});

it("offers the server's models to an editor, and switches between prompts", async () => {
  const s = await stage(() => ({ text: "Hello there." }));
  s.model.listed = ["served-one"];
  const editor = await editorOf(s);
  const set = (configId: string, value: string) => editor.request("session/set_config_option", { configId, value });
  const chosen = ({ configOptions }) => configOptions.map(({ currentValue }) => currentValue);
  expect(chosen(await editor.open())).toEqual(["code", "openai-compatible/scripted"]);
  await until(() => editor.of("config_option_update").length > 0);
  const [, { options }] = editor.of("config_option_update")[0].configOptions;
  expect(options.slice(0, 2).map(({ name }) => name)).toEqual(["scripted", "served-one"]);

  await editor.prompt("hello");
  await expect(set("model", "nonsense")).rejects.toThrow("There is no model");
  await set("mode", "architect");
  expect(chosen(await set("model", options[1].value))).toEqual(["architect", options[1].value]);
  await editor.prompt("again");
  await set("model", options[0].value);
  await editor.prompt("and back");
  expect(s.model.requests.map(({ model }) => model)).toEqual(["scripted", "served-one", "scripted"]);
});
