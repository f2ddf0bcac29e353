import { createHash } from "node:crypto";
import { rootIdOf } from "@troupe/protocol";
import type { Runtime } from "@troupe/runtime";
import { Recording, toAtif, toMarkdown } from "@troupe/view";
import manifest from "../../../package.json" with { type: "json" };
import { BUNDLED_ASSETS, page, readAsset } from "./page.ts";
import type { Replay } from "./wire.ts";

interface ExportOptions {
  /** `markdown` and `atif` hold the task and its subtree; `html` replays its whole tree, offline. */
  format: "markdown" | "html" | "atif";
  assets?: string;
}

export async function exportTask(runtime: Runtime, id: string, options: ExportOptions): Promise<string> {
  const { id: taskId } = await runtime.show(id);
  const held = await runtime.isRunning(taskId);
  const events = await runtime.history(taskId);
  if (options.format === "html") return replayPage({ taskId, held, events }, options.assets ?? BUNDLED_ASSETS);
  const recording = new Recording(rootIdOf(taskId), events);
  if (options.format === "markdown") return toMarkdown(recording, taskId, { held });
  return `${JSON.stringify(toAtif(recording, taskId, { held, version: manifest.version }), null, 2)}\n`;
}

const sourceOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** The HTML parser acts on some tags even inside a script. In code they occur only in strings and patterns. */
const inlineScript = async (assets: string, name: "app.js" | "layout.js"): Promise<string> =>
  (await readAsset(assets, name)).replace(/<(?=\/?script|!--)/gi, "\\x3c");

async function replayPage(replay: Replay, assets: string): Promise<string> {
  const style = await readAsset(assets, "app.css");
  const app = await inlineScript(assets, "app.js");
  const layout = await inlineScript(assets, "layout.js");
  const data = JSON.stringify(replay).replaceAll("<", "\\u003c");
  const policy = `default-src 'none'; script-src ${[app, layout].map(sourceOf).join(" ")}; style-src ${sourceOf(style)}; img-src data:; font-src data:; base-uri 'none'; form-action 'none'`;
  return page(
    `<meta http-equiv="Content-Security-Policy" content="${policy}">\n<style>${style}</style>`,
    [
      `<script type="application/json" id="replay">${data}</script>`,
      `<script>${layout}</script>`,
      `<script type="module">${app}</script>`,
    ].join("\n"),
  );
}
