import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDir, seeded } from "@troupe/testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { changeUserSettings, readUserSettings } from "../src/user-settings.ts";

const JSON_FILE = `// c1
{
  // c2
  "model": "old", // c3
  "maxParallel" /* c4 */ : /* c5 */ 2 /* c6 */,
  "allow": [ /* c7 */ ],
  "allowCommands": [ // c8
    // c9
    "npm test", // c10
    "ls", // c11

    // c12
    "make" // c13
    // c14
  ], // c15
  "denyCommands": ["rm" /* c16 */, "sudo",], // c17
  "mode": null, // c18
  // c19
  "customInstructions": "Be brief." // c20
  // c21
}
// c22
`;

const YAML_FILE = `# c1

# c2
model: old # c3
maxParallel:
  # c4
  2 # c5
# c6
allow: [] # c7
allowCommands: # c8
  # c9
  - npm test # c10
  - ls # c11

  # c12
  - make # c13
  # c14
# c15
denyCommands: [
    rm, # c16
    sudo
  ] # c17
mode: # c18
# c19
customInstructions: | # c20
  Be brief.
# c21

# c22
`;

const FILES = Object.entries({ "config.json": JSON_FILE, "config.yaml": YAML_FILE });

const VALUES = {
  model: ["new", "a # b"],
  maxParallel: [3],
  mode: ["ask"],
  allow: [[], ["edit"]],
  allowCommands: [[], ["make", "npm test"], ["ls", "ls", "pwd"], ["pwd"]],
  denyCommands: [[], ["sudo"], ["dd", "rm"]],
  customInstructions: ["One line", "Two\nlines\n"],
};

function userWith(name, text) {
  const env = { TROUPE_HOME: scratchDir({ [name]: text }) };
  return { env, text: () => readFileSync(join(env.TROUPE_HOME, name), "utf8") };
}

const commentsIn = (text) => text.match(/(?<=(#|\/\/|\/\*) )c\d+/g).sort();

const anyChanges = fc.record(
  Object.fromEntries(Object.entries(VALUES).map(([key, values]) => [key, fc.constantFrom(null, ...values)])),
  { requiredKeys: [] },
);
const REMOVE_ALL = Object.fromEntries(Object.keys(VALUES).map((key) => [key, null]));

it.each(FILES)("keeps every comment of %s through any changes", async (name, text) => {
  const keepsComments = fc.asyncProperty(fc.array(anyChanges, { minLength: 1, maxLength: 3 }), async (saves) => {
    const user = userWith(name, text);
    const { settings } = await readUserSettings(user.env);
    for (const changes of saves) {
      await changeUserSettings(user.env, changes);
      for (const [key, value] of Object.entries(changes)) settings[key] = value ?? undefined;
      expect((await readUserSettings(user.env)).settings).toEqual(settings);
      expect(commentsIn(user.text()), user.text()).toEqual(commentsIn(text));
    }
  });
  await fc.assert(keepsComments, { ...seeded(1, 25), examples: [[[REMOVE_ALL, { model: "new" }]]] });
});

it.each(FILES)("keeps the comments of %s beside what they are about", async (name, text) => {
  const user = userWith(name, text);
  await changeUserSettings(user.env, { model: "new", allowCommands: ["pwd", "make", "npm test"] });
  const lines = user
    .text()
    .replace(/[",]/g, "")
    .replaceAll("//", "#")
    .replace(/^[ -]+/gm, "");
  for (const part of [
    "# c2\nmodel: new # c3\n",
    "\npwd\n",
    "\n# c12\nmake # c13\n",
    "\nnpm test # c10\n",
    "\n# c11\n",
  ]) {
    expect(lines).toContain(part);
  }
});
