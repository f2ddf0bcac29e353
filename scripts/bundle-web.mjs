// Builds the web app into dist/web/ as one script and one style sheet, so that an export can carry both inline.
// A second script, layout.js, is loaded only to draw a statechart.
import { join, relative } from "node:path";
import { build, runnerImport } from "vite";
import { FINGERPRINT_FILE, fingerprint, WEB_APP } from "./lib/fresh.mjs";
import { notices } from "./lib/notices.mjs";
import { root } from "./lib/repo.mjs";
import { swapIn } from "./lib/swap.mjs";

const FONTS = ["inter", "jetbrains-mono"].map((name) => `node_modules/@fontsource-variable/${name}/files`);
const source = join(root, "apps/web/src");
const quiet = { root, configFile: false, envDir: false, logLevel: "warn" };
// Vite follows this variable, which a test runner sets.
process.env.NODE_ENV = "production";

// Taken first, so that an edit during the build leaves it stale.
const builtFrom = fingerprint(WEB_APP);
// Troupe's charts are read here, so that the app needs no XState.
const { module: i18n } = await runnerImport(join(root, "packages/i18n/src/index.ts"), quiet);
const { module: machines } = await runnerImport(join(root, "machines/src/charts.ts"), quiet);
const charts = Object.keys(i18n.LANGUAGES).map((language) => [language, machines.charts(language)]);

const bundle = (options, define) =>
  build({
    ...quiet,
    define,
    build: {
      write: false,
      cssCodeSplit: false,
      modulePreload: false,
      assetsInlineLimit: () => true,
      chunkSizeWarningLimit: 2000,
      reportCompressedSize: false,
      // Older targets would have `light-dark()` rewritten.
      target: ["chrome123", "firefox120", "safari17.5"],
      rolldownOptions: { ...options, checks: { pluginTimings: false, moduleLevelDirective: false } },
    },
  });

const builds = await Promise.all([
  bundle(
    { input: join(source, "main.tsx"), output: { entryFileNames: "app.js", assetFileNames: "app[extname]" } },
    { CHARTS: JSON.stringify(Object.fromEntries(charts)) },
  ),
  bundle({
    input: join(source, "chart/layout.ts"),
    preserveEntrySignatures: "strict",
    output: { entryFileNames: "layout.js", format: "iife", name: "chartLayout" },
  }),
]);
const output = builds.flatMap((built) => built.output);

const inlined = output.flatMap(({ moduleIds = [] }) => moduleIds.filter((id) => id.startsWith(root)));
swapIn(WEB_APP.out, {
  chunks: [],
  entries: [
    ...output.map(({ fileName, code, source }) => ({ name: fileName, contents: code ?? source })),
    {
      name: "THIRD-PARTY-NOTICES.txt",
      contents: notices(root, [...inlined.map((id) => relative(root, id)), ...FONTS]),
    },
    { name: FINGERPRINT_FILE, contents: builtFrom },
  ],
});
