// Prints the changelog's section for a tag, and fails unless the tag, the package and the changelog agree.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readJson, root } from "./lib/repo.mjs";

const { version } = readJson("package.json");
const [tag] = process.argv.slice(2);
assert.equal(tag, `v${version}`, `The tag is ${tag}, but package.json has the version ${version}.`);

const sections = readFileSync(join(root, "CHANGELOG.md"), "utf8").split(/^## /m);
const section = sections.find((text) => text.startsWith(`${version}\n`));
assert.ok(section, `CHANGELOG.md has no heading "## ${version}".`);
console.log(section.slice(version.length).trim());
