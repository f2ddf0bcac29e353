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
  return [...found].filter((name) => /anthropic|openai|aws|google/.test(name));
}

it.each([
  ["index.ts", []],
  ["anthropic/direct.ts", ["@anthropic-ai/sdk/client"]],
  ["openai/chat.ts", ["openai"]],
  ["openai/responses.ts", ["openai"]],
])("%s loads no SDK but %j", async (file, sdks) => {
  expect(await packagesLoadedBy(file)).toEqual(sdks);
});
