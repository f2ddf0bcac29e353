import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Image } from "@troupe/protocol";
import { describe, expect, it, vi } from "vitest";
import { inProject, PNG } from "./in-project.ts";

const SKILL = { ".roo/skills-code/deploy/SKILL.md": "---\nname: deploy\ndescription: Ships\n---\nRun go.sh\n" };
const disabling = (tool: string) => ({ ".troupe/config.json": JSON.stringify({ disabledTools: [tool] }) });
const PICTURE: Image = { type: "image", mediaType: "image/png", base64: PNG.toString("base64") };

it("offers a bare project only the search and the skill for workflows, and stores nothing for it", async () => {
  const { offered, home } = await inProject({});
  expect(offered().filter((name) => /codebase|skill|slash|image|mcp/.test(name))).toEqual(["codebase_search", "skill"]);
  expect(readdirSync(home)).toEqual([]);
});

it("gives a skill, with its folder, to the modes that have it", async () => {
  const { call, offered, modeOf } = await inProject({ ...SKILL, ...disabling("run_workflow") });
  expect([offered("code"), offered("ask")].map((names) => names.includes("skill"))).toEqual([true, false]);
  const { text } = await call("skill", { skill: "deploy", args: "to staging" });
  expect(text).toMatch(/relative to \.roo\/skills-code\/deploy\/\n\nArguments: to staging\n\nRun go.sh/);
  expect(await call("skill", { skill: "deploy" }, { mode: modeOf("ask") })).toMatchObject({ status: "error" });
});

it("lists slash commands, applies their mode, and falls back on a skill", async () => {
  const review = "---\ndescription: Reviews a file\nargument-hint: <file>\nmode: ask\n---\nLook closely\n";
  const { call, specs } = await inProject({ ...SKILL, ".roo/commands/review.md": review });
  expect(specs().find(({ name }) => name === "run_slash_command")?.description).toContain(
    "- review <file>: Reviews a file",
  );
  expect(await call("run_slash_command", { command: "/review", args: null })).toEqual({
    status: "ok",
    text: "Switched to ask mode.\n\nLook closely",
    mode: "ask",
  });
  expect((await call("run_slash_command", { command: "deploy" })).text).toContain("Run go.sh");
  expect((await call("run_slash_command", { command: "nope" })).text).toContain("init, review");
});

describe("generate_image", () => {
  it("saves what the endpoint drew, from a picture if one is named", async () => {
    const generateImage = vi.fn(async () => PICTURE);
    const { call, root, offered } = await inProject({ "in.png": PNG }, { generateImage });
    expect(offered()).toContain("generate_image");
    const outcome = await call("generate_image", { prompt: "a cat", path: "art/cat.png", image: "in.png" });
    expect(outcome).toMatchObject({ status: "ok", text: "Created art/cat.png." });
    expect(readFileSync(join(root, "art/cat.png"))).toEqual(PNG);
    expect(generateImage).toHaveBeenCalledWith({ prompt: "a cat", image: PICTURE }, expect.any(AbortSignal));
    expect((await call("generate_image", { prompt: "a cat", path: "cat.jpg", image: null })).text).toMatch(
      /png format/,
    );
  });

  it("calls no endpoint for a call that a rule refuses", async () => {
    const generateImage = vi.fn(async () => PICTURE);
    const files = { ".rooignore": "private.png\n", "private.png": PNG, "old.png": PNG, "a.txt": "text" };
    const { call, modeOf } = await inProject(files, { generateImage });
    const outcomes = await Promise.all([
      call("generate_image", { prompt: "p", path: "a.png", image: "private.png" }),
      call("generate_image", { prompt: "p", path: "a.png" }, { mode: modeOf("architect") }),
      call("generate_image", { prompt: "p", path: "a.txt" }),
      call("generate_image", { prompt: "p", path: "a.png", image: "a.txt" }),
      call("generate_image", { prompt: "p", path: "old.png" }, { seen: { "old.png": "an older hash" } }),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(["denied", "denied", "invalid", "error", "error"]);
    expect(generateImage).not.toHaveBeenCalled();
  });
});
