import { expect, it } from "vitest";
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
