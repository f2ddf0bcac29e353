import { join } from "node:path";
import { build } from "esbuild";
import { expect, it } from "vitest";

/** The packages that a source file loads at once, itself or through the files that it imports. */
async function packagesLoadedBy(file: string): Promise<string[]> {
  const found = new Set<string>();
  await build({
    entryPoints: [join(import.meta.dirname, "../src", file)],
    bundle: true,
    write: false,
    plugins: [
      {
        name: "list",
        setup: ({ onResolve }) =>
          onResolve({ filter: /./ }, ({ kind, path }) => {
            if (kind === "entry-point" || (kind === "import-statement" && path.startsWith("."))) return undefined;
            if (kind === "import-statement") found.add(path);
            return { external: true };
          }),
      },
    ],
  });
  return [...found].filter((name) => /anthropic|openai|aws|google|node:http|proxy/.test(name));
}

const HTTP = ["node:http", "node:https"];

it.each([
  ["index.ts", []],
  ["anthropic/direct.ts", ["@anthropic-ai/sdk/client", ...HTTP]],
  ["openai/chat.ts", ["openai", ...HTTP]],
  ["openai/responses.ts", ["openai", ...HTTP]],
])("%s loads no client but %j", async (file, clients) => {
  expect((await packagesLoadedBy(file)).sort()).toEqual(clients.toSorted());
});
