import { expect, it } from "vitest";
import { checkColumns } from "../src/columns.ts";

const tableOf = (...rows) => ({
  name: "a.csv",
  folder: "/",
  rows: rows.map((row) => ({ place: "row", cells: new Map(Object.entries(row)) })),
});

it.each(
  Object.entries({
    verify: ["verfy", "verfiy", "varify", "verify_cmd", "verify command", "verify:", "veri\u200bfy", "ｖｅｒｉｆｙ"],
    workspace: ["work space", "worksapce", "workspaces", "workspace_dir"],
    model: ["modle", "models", "model name"],
    mode: ["mdoe", "mod"],
    id: ["id#"],
  }).flatMap(([meant, columns]) => columns.map((column) => [column, meant])),
)("refuses %s as a near miss of %s", (column, meant) => {
  const check = () => checkColumns(tableOf({ prompt: "x", [column]: "y" }), {});
  expect(check).toThrow(`Nothing uses the column ${JSON.stringify(column)}. Did you mean "${meant}"?`);
});

it("refuses a near miss in one row of many", () => {
  const table = tableOf({ prompt: "x", verify: "true" }, { prompt: "y", verfy: "true" });
  expect(() => checkColumns(table, {})).toThrow('Did you mean "verify"?');
});

it.each([
  [{ prompt: "", code: "", note: "", uid: "", name: "" }, {}, 'columns "code", "note", "uid", "name"'],
  [{ prompt: "", model: "", models: "" }, {}, 'column "models"'],
  [{ prompt: "", file: "" }, { prompt: "Port {{file}}" }, 'column "prompt"'],
  [{ models: "", test: "" }, { prompt: "Sell {{Models}}", verify: "run {{test}}" }, undefined],
  [{ id: "", prompt: "", verify: "run {{test}}", test: "" }, {}, undefined],
])("names the unused columns of %j", (row, options, named) => {
  expect(checkColumns(tableOf(row), options)).toBe(named && `a.csv: Nothing uses the ${named}.`);
});
