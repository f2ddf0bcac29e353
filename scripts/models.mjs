// Rewrites the tables of models that ship with Troupe, from the sources that `troupe models --refresh` reads.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createJiti } from "jiti";
import { root } from "./lib/repo.mjs";

const folder = join(root, "packages/providers/src/models");
const { downloadTables } = await createJiti(import.meta.url).import(join(folder, "refresh.ts"));
const { tables, date, warnings } = await downloadTables(process.env);
for (const warning of warnings) console.error(warning);

const rowOf = ([id, row]) => `    ${JSON.stringify(id)}: ${JSON.stringify(row).replace(/"(\w+)":/g, "$1:")},`;
const tableOf = ([provider, { models }]) => [
  `  ${provider}: () => ({ date: "${date}", models: {`,
  ...Object.entries(models).map(rowOf),
  "  } }),",
];
const lines = [
  "/*! Model data from @earendil-works/pi-ai and pydantic/genai-prices, both under the MIT licence. */",
  "// Written by `npm run models`: do not edit. Each table is a function, so that only one that is used gets built.",
  'import type { Table } from "./table.ts";',
  "",
  "export const SHIPPED: Readonly<Record<string, () => Table>> = {",
  ...Object.entries(tables).flatMap(tableOf),
  "};",
];
writeFileSync(join(folder, "shipped.ts"), `${lines.join("\n")}\n`);
console.log(`Wrote the models of ${date}.`);
