import { describe, expect, it } from "vitest";
import { readJson } from "../scripts/lib/repo.mjs";
import { commandsPage } from "./reference/commands.ts";
import { eventsPage, settingsPage, toolsPage } from "./reference/schemas.ts";

const PAGES = {
  commands: commandsPage,
  settings: () => settingsPage(readJson("docs/settings.schema.json")),
  tools: toolsPage,
  events: eventsPage,
};

describe("the reference is as the definitions are (`npm run reference` rewrites it)", () => {
  it.each(Object.keys(PAGES))("%s", async (name) => {
    await expect(await PAGES[name]()).toMatchFileSnapshot(`../docs/reference/${name}.md`);
  });
});
