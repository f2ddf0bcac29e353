import { expect, it } from "vitest";
import { fitsRule } from "../src/hooks/tool-rules.ts";
import { usesOf } from "../src/hooks/tool-uses.ts";

const folder = { root: "/project", originals: [] };

it.each([
  ["mcp__db", "mcp--db--query", {}, true],
  ["mcp__db__*", "mcp--db--query", {}, true],
  ["mcp__db", "mcp--db2--query", {}, false],
  ["mcp__db__drop", "mcp--db--query", {}, false],
  ["mcp__my_db__drop", "use_mcp_tool", { server_name: "my.db", tool_name: "drop" }, true],
  ["WebFetch(domain:*.example.com)", "web_fetch", { url: "https://docs.example.com/a" }, true],
  ["WebFetch(domain:example.com)", "web_fetch", { url: "https://example.org/example.com" }, false],
  ["Edit(//srv/**)", "write_to_file", { path: "/srv/a", content: "" }, true],
  ["Edit(~/.zshrc)", "write_to_file", { path: ".zshrc", content: "" }, false],
  ["Read(./.env)", "read_file", { path: "lib/.env" }, false],
  ["Read(.env)", "read_file", { path: "lib/.env" }, true],
  ["Bash(git push *)", "execute_command", { command: "git -C app push" }, true],
  ["Bash(git push *)", "execute_command", { command: "echo 'git push'" }, false],
])("tests %s on %s %j", async (rule, name, args, fits) => {
  const [use] = usesOf({ folders: { of: () => folder } }, {}, { type: "call", id: "1", name, args });
  expect(await fitsRule(rule, use, folder)).toBe(fits);
});
