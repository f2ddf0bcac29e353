import { expect, it } from "vitest";
import { load } from "./scene.ts";

const mode = (slug: string, more = {}) => ({ slug, name: "N", roleDefinition: "R", groups: ["read"], ...more });

it("has five modes of its own, each with its groups", async () => {
  const { modes, warnings, sources } = await load({});
  expect(modes.map(({ slug, groups, editOnly }) => [slug, groups.join(), editOnly?.fileRegex])).toEqual([
    ["code", "read,edit,command,mcp,web", undefined],
    ["architect", "read,edit,mcp,web", "\\.md$"],
    ["ask", "read,mcp,web", undefined],
    ["debug", "read,edit,command,mcp,web", undefined],
    ["orchestrator", "", undefined],
  ]);
  expect([warnings, sources]).toEqual([[], []]);
});

const YAML = `customModes:
  - slug: my-docs
    name: Docs
    roleDefinition: "Say “hi” — first"
    groups:
      - read
      - - edit
        - fileRegex: ^docs/
      - browser
`;
const entry = {
  slug: "my-docs",
  name: "Docs",
  roleDefinition: "Say “hi” — first",
  groups: ["read", ["edit", { fileRegex: "^docs/" }]],
};

it.each([
  ["YAML", YAML],
  [
    "a BOM, CRLF and no-break indents",
    `\uFEFF${YAML.replace(/^ +/gm, (s) => "\u00A0".repeat(s.length)).replaceAll("\n", "\r\n")}`,
  ],
  ["a pasted dash in the slug", YAML.replace("my-docs", "my\u2011docs")],
  ["JSON with unknown keys", { customModes: [{ ...entry, source: "global", icon: "pen" }], version: 2 }],
  ["a bare list", [entry]],
  ["JSON that is only valid as YAML", JSON.stringify({ customModes: [entry] }).replace("— first", "—\n first")],
])("reads .roomodes as %s", async (_, content) => {
  const { modes, warnings } = await load({ ".roomodes": content });
  expect(warnings).toEqual([]);
  expect(modes.at(-1)).toEqual({
    ...entry,
    source: "project",
    groups: ["read", "edit"],
    editOnly: { fileRegex: "^docs/" },
  });
});

it("replaces whole modes in place: project over global over built-in", async () => {
  const { modes } = await load({
    "~/config/custom_modes.yaml": { customModes: [mode("extra"), mode("architect"), mode("ask")] },
    ".roomodes": { customModes: [mode("ask")] },
  });
  expect(modes.map(({ slug, source }) => `${slug} ${source}`)).toEqual([
    "code built-in",
    "architect global",
    "ask project",
    "debug built-in",
    "orchestrator built-in",
    "extra global",
  ]);
  expect(modes[1]).toEqual({ ...mode("architect"), source: "global" });
});

it.each([
  [mode("bad", { groups: ["wirte"] }), "groups.0.0"],
  [mode("bad", { groups: [["edit", { fileRegex: "(" }]] }), "not a valid regular expression"],
  [mode("bad", { groups: [["edit", { fileRegexp: "x" }]] }), "expected fileRegex"],
  [mode("bad", { groups: ["edit", ["edit", { fileRegex: "x" }]] }), "edit is listed twice"],
  [mode("bad", { roleDefinition: " " }), "roleDefinition: must not be empty"],
  [mode("b/ad"), "expected letters"],
  [mode("first"), "an earlier mode has the same slug"],
])("names a bad mode with its line, and loads the rest (%#)", async (bad, why) => {
  const lines = [mode("first"), bad, mode("last")].map((one) => `  - ${JSON.stringify(one)}`);
  const { modes, warnings } = await load({ ".roomodes": ["customModes:", ...lines].join("\n") });
  expect(modes.slice(5).map(({ slug }) => slug)).toEqual(["first", "last"]);
  expect(warnings).toEqual([expect.stringMatching(`^.roomodes:3: .*${why}.*mode "${bad.slug}" is skipped`)]);
});

it.each([
  ["", 0],
  ["customModes:\n", 0],
  ["customModes: 3", 1],
  ["customModes:\n\t- slug: a", 1],
])("keeps the built-in modes when .roomodes is %j", async (content, warningCount) => {
  const { modes, warnings } = await load({ ".roomodes": content });
  expect([modes.length, warnings.length]).toEqual([5, warningCount]);
});
