import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadProject } from "@troupe/project";
import { JournalEvent } from "@troupe/protocol";
import { cleanEnv, scratchDir } from "@troupe/testkit";
import { loadProjectTools } from "@troupe/tools";
import { jsonSchemaOf } from "../../packages/tools/src/arguments.ts";
import { BUILT_IN_TOOLS } from "../../packages/tools/src/built-in.ts";
import { root } from "../../scripts/lib/repo.mjs";
import { code, objectIn, page, prose, table, typeOf } from "./markdown.ts";

const fieldsOf = (heading, { properties = {}, required = [] }) =>
  table(
    [heading, "Type", "Meaning"],
    Object.entries(properties)
      .filter(([name]) => name !== "$schema")
      .map(([name, field]) => [
        `${code(name)}${required.includes(name) ? " (required)" : ""}`,
        typeOf(field),
        prose(field.description),
      ]),
  );

export function settingsPage(schema) {
  const nested = Object.entries(schema.properties).flatMap(([name, field]) => {
    const inner = objectIn(field);
    const place = inner === field ? "It has these keys." : "Each entry has these keys.";
    return inner ? [`## ${name}`, `${prose(field.description)}. ${place}`, ...fieldsOf("Key", inner)] : [];
  });
  return page("Settings", "the settings' schema", [
    "These are all the keys of a config file. [Settings](../settings.md) says where the files are, and which one wins.",
    ...fieldsOf("Key", schema),
    ...nested,
  ]);
}

/** With the tools that depend on a project, as they are for an empty one. */
async function allTools() {
  const home = scratchDir();
  const env = cleanEnv(home);
  const project = await loadProject({ workspace: scratchDir(), env });
  const { tools, close } = await loadProjectTools({ project, home, env, warn() {}, generateImage() {} });
  await close();
  return [...BUILT_IN_TOOLS, ...tools];
}

export const toolsPage = async () =>
  page("Tools", "the tools' definitions", [
    "Each tool is described here in the words that the model reads. [Tools](../tools.md) explains how they behave.",
    ...(await allTools()).flatMap(({ name, description, group, parameters, jsonSchema }) => [
      `## ${name}`,
      prose(description).replace(/^/gm, "> ").replace(/ +$/gm, ""),
      group ? `A mode has it if it has the group ${code(group)}.` : "It belongs to no group.",
      ...fieldsOf("Parameter", jsonSchema ?? jsonSchemaOf(parameters)),
    ]),
  ]);

/** An event's description is the comment above its definition, and a `//` comment begins a section. */
export function eventsPage() {
  const source = readFileSync(join(root, "packages/protocol/src/events.ts"), "utf8");
  const shapes = new Map(JournalEvent.options.map(({ shape }) => [shape.type.value, shape]));
  const parts = source.matchAll(
    /^ {2}\/\/ (.+?)(?:[.:] .*|\.)$|(?:^ {2}\/\*\*((?:(?!\*\/)[\s\S])*)\*\/\n)?^ {2}event\("(.+?)"/gm,
  );
  const blocks = [...parts].flatMap(([, section, comment, type]) => {
    if (section) return `## ${section}`;
    if (!comment) throw new Error(`The event ${type} needs a comment that describes it.`);
    const { seq, at, taskId, masks, type: _, ...own } = shapes.get(type);
    const fields = Object.entries(own).map(([name, field]) => code(field.isOptional() ? `${name}?` : name));
    const description = prose(comment.replace(/\n\s*\*?/g, "").trim());
    return [`### ${type}`, fields.length > 0 ? `${description}\n\nFields: ${fields.join(", ")}` : description];
  });
  return page("Events", "the events' definitions", [
    "These are the events of a journal, as `--output-format stream-json` and [the library](../library.md#events) give them. " +
      "Each has its `type`, the `taskId` of its task, `at` in milliseconds since 1970, and `seq`, which counts from 1 in each tree. " +
      "A `?` marks a field that may be absent. Later releases may add events and fields, so ignore those that you do not know.",
    ...blocks,
  ]);
}
