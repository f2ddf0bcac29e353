import { expect, test } from "vitest";
import * as z from "zod";
import { defineTool } from "../src/index.ts";
import { mendArguments } from "../src/mend/arguments.ts";
import { localHost, rig, rigOf } from "./rig.ts";

const callOf = (name: string, args = {}) => ({ type: "call", id: "c", name, args }) as const;
const own = (name: string, parameters: z.ZodType<object> = z.object({})) =>
  defineTool({ name, description: "", parameters, run: (args) => JSON.stringify(args) });

test.each([
  ["functions_write_to_file", "write_to_file"],
  ["functions_write_to_file_3", "write_to_file"],
  ["default_api_new_task", "new_task"],
  ["execute_command__channel__commentary", "execute_command"],
  ["_tool_call__attempt_completion_", "attempt_completion"],
  ["functions_write_file__call__", "write_to_file"],
  ["Edit", "edit"],
  ["tool_read_file", "tool_read_file"],
])("the name %s means %s, to every question about it", (name, meant) => {
  const host = localHost({ tools: [own("tool_read_file")] });
  const traits = (tool: string) => [host.kindOf(tool), host.usesFolder(tool), host.startsProcess(tool)];
  expect([host.mend(callOf(name)).name, traits(name)]).toEqual([meant, traits(meant)]);
});

test.each(["mcp--files--read_file", "read_file_2", "read_file_fast", "tool_edit", "functions_list_files"])(
  "%s, which is another tool or a disabled one, is not mended",
  async (name) => {
    const host = localHost({ tools: [own("tool_edit")], disabledTools: ["tool_edit", "list_files"] });
    expect((await rigOf(host, {}).use(name, {})).text).toMatch(/^There is no tool/);
  },
);

test.each([
  ["edit", { path: "f", oldString: "1", new_str: "[]" }, { file_path: "f", old_string: "1", new_string: "[]" }],
  ["read_file", { file_path: "f", path: "f", limit: "5", offset: "", other: null }, { path: "f", limit: 5 }],
  ["read_file", { path: null, filePath: "f" }, { path: "f" }],
  ["read_file", { indentation: '{"anchor_line":"2"}' }, { indentation: { anchor_line: 2 } }],
  ["execute_command", { cmd: "ls", workdir: "web" }, { command: "ls", cwd: "web" }],
  ["write_to_file", { path: "p.json", content: { a: 1 } }, { path: "p.json", content: '{\n  "a": 1\n}\n' }],
  ["attempt_completion", { result: { sum: 3 } }, { result: '{"sum":3}' }],
  ["update_todo_list", { todos: ["[x] a", "b"] }, { todos: "[x] a\n[ ] b" }],
  ["update_todo_list", { todos: '["[x] a"]' }, { todos: "[x] a" }],
  ["new_task", { todos: [{ content: "a", status: "in_progress" }] }, { todos: "[-] a" }],
])("a call to %s is mended once, and keeps what was written (%#)", (name, args, meant) => {
  const host = localHost();
  const mended = host.mend(callOf(name, args));
  expect(mended).toEqual({ ...callOf(name, meant), written: { name, args } });
  expect(host.mend(mended)).toBe(mended);
});

test.each([
  [
    "execute_command",
    { command: "rm a.txt", folder: "web" },
    /unknown: folder. The parameters are: command, cwd, timeout/,
  ],
  ["execute_command", { command: "rm a.txt", cwd: ".", workdir: "web" }, /unknown: workdir/],
  ["execute_command", { command: ["rm", 1] }, /command: .*string/],
  ["write_to_file", { path: "a.txt", content: "x", append: true }, /unknown: append/],
  [
    "write_to_file",
    { a: 1, b: 1, c: 1, d: 1, e: 1, f: 1 },
    /path: is required\n- content: is required\n.*unknown: a, b/,
  ],
  ["write_to_file", { path: "a.txt", content: ["x", "y"] }, /content: .*string/],
  ["edit", { path: "a.txt", old_string: "AAA", new_string: { text: "x" } }, /new_string: .*string/],
  ["read_file", { path: "a.txt", indentation: { anchor: 1 } }, /unknown: indentation.anchor/],
  ["read_file", JSON.parse('{"path":"a.txt","__proto__":1}'), /unknown: __proto__/],
  ["search_files", { regex: "A", file_pattern: ["*.ts", "*.js"] }, /file_pattern: .*string/],
])("a call to %s that is in doubt is refused (%#)", async (name, args, text) => {
  const { use, read } = rig();
  expect(await use(name, args)).toEqual({ status: "invalid", text: expect.stringMatching(text) });
  expect(read("a.txt")).toBe("AAA\n");
});

test("a library's tool takes other parameters only if its schema says so", async () => {
  const shape = z.discriminatedUnion("type", [
    z.object({ type: z.literal("circle"), radius: z.number() }),
    z.object({ type: z.literal("square"), side: z.number() }),
  ]);
  const { use } = rigOf(localHost({ tools: [own("draw", z.object({ shape })), own("any", z.looseObject({}))] }), {});
  expect((await use("draw", { shape: { type: "square", side: "2" } })).text).toContain('"side":2');
  expect((await use("draw", { shape: { type: "square", side: 2, radius: 1 } })).text).toContain(
    "unknown: shape.radius",
  );
  expect((await use("any", { x: "1" })).text).toBe('{"x":"1"}');
});

test.each([
  [{ type: "integer" }, "7", 7],
  [{ type: "integer" }, "7.5", "7.5"],
  [{ type: "integer" }, "9007199254740993", "9007199254740993"],
  [{ enum: [1, 2] }, "2", 2],
  [{ type: ["string", "number"] }, "7", "7"],
  [{}, "7", "7"],
  [{ anyOf: [{ type: "boolean" }, { type: "null" }] }, "True", true],
  [{ type: ["string", "null"] }, null, null],
  [{ type: "string" }, null, undefined],
  [{ type: "string" }, [{ a: 1 }], '[{"a":1}]'],
  [{ type: "string", description: "A JSON list" }, ["a"], '["a"]'],
  [{ type: "array", items: { type: "number" } }, '["1",2]', [1, 2]],
  [{ type: "array" }, "a,b", "a,b"],
  [{ allOf: [{ $ref: "#/$defs/node" }] }, { next: { n: "1" }, more: "1" }, { next: { n: 1 }, more: "1" }],
  [{ $ref: "#/properties/value" }, "1", "1"],
])("under the schema %j, %j is %j", (value, given, meant) => {
  const node = { type: "object", properties: { n: { type: "number" }, next: { $ref: "#/$defs/node" } } };
  const schema = { type: "object", properties: { value }, $defs: { node } };
  expect(mendArguments({ value: given }, schema, { open: true })).toEqual({ args: { value: meant }, unknown: [] });
});
