import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDir } from "@troupe/testkit";
import { expect, it } from "vitest";
import { loadProject } from "../src/index.ts";
import { editableModes, removeUserMode, saveUserMode } from "../src/user-modes.ts";

const modesFile = (slug) => `customModes:
  # Mine.
  - slug: ${slug}
    name: Old # Short.
    roleDefinition: You write.
    groups: [read]
    colour: red
`;

it("adds, changes and removes the user's modes, and keeps all else in their file", async () => {
  const home = scratchDir({ "custom_modes.yaml": modesFile("docs") });
  const env = { HOME: scratchDir(), TROUPE_HOME: home };
  const workspace = scratchDir({ ".roomodes": modesFile("theirs") });
  const load = () => loadProject({ workspace, env });
  const modeOf = async (slug) => (await load()).modes.find((mode) => mode.slug === slug);
  const docs = {
    slug: "docs",
    name: "New",
    roleDefinition: "You write.",
    groups: ["read", "edit"],
    editOnly: { fileRegex: "md$" },
  };
  await saveUserMode(env, docs);
  await saveUserMode(env, { ...(await modeOf("code")), name: "Coder" });
  expect(await modeOf("docs")).toMatchObject(docs);
  expect(await modeOf("code")).toMatchObject({ name: "Coder", source: "global" });
  expect(editableModes(await load())).toEqual(expect.arrayContaining(["code", "ask", "docs"]));
  expect(editableModes(await load())).not.toContain("theirs");

  await expect(saveUserMode(env, { ...docs, editOnly: { fileRegex: "(" } })).rejects.toThrow("not a valid regular");
  await removeUserMode(env, "code");
  expect((await modeOf("code")).source).toBe("built-in");
  expect(readFileSync(join(home, "custom_modes.yaml"), "utf8")).toMatch(/# Mine.*name: New # Short.*colour: red/s);
});
