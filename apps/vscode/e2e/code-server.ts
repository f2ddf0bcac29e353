import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cleanEnv, findProgram, freePort, scratchDir, until } from "@troupe/testkit";
import { chromium } from "playwright-core";
import { onTestFinished } from "vitest";
import { VSIX } from "../scripts/vsix.mjs";

const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "editor.minimap.enabled": false,
  "terminal.integrated.gpuAcceleration": "off",
  "terminal.integrated.defaultProfile.linux": "bash",
};

function end(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** code-server on loopback, with the packed extension installed and no marketplace, telemetry or update check. */
export async function startCodeServer(variables) {
  const home = scratchDir({ "data/User/settings.json": JSON.stringify(SETTINGS) });
  const env = { ...cleanEnv(home), TROUPE_HOME: join(home, "troupe"), EXTENSIONS_GALLERY: "{}", ...variables };
  // The Node that came with it, as its native modules are built for that one.
  env.PATH = [join(findProgram("code-server"), ".."), env.PATH].join(delimiter);
  const folders = ["--user-data-dir", join(home, "data"), "--extensions-dir", join(home, "extensions")];
  execFileSync("code-server", [...folders, "--install-extension", VSIX], { env, stdio: "pipe" });

  const url = `http://127.0.0.1:${await freePort()}`;
  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-getting-started-override"];
  const flags = [...folders, ...quiet, "--auth", "none", "--bind-addr", new URL(url).host];
  const server = spawn("code-server", flags, { env, detached: true, stdio: "ignore" });

  const storage = join(home, "data/User/globalStorage/troupe.troupe");
  /** The process that the extension last started. */
  const runtimePid = () =>
    (existsSync(storage) ? readdirSync(storage) : [])
      .map((folder) => join(storage, folder, "address.json"))
      .filter(existsSync)
      // It is empty while it is being written.
      .map((file) => JSON.parse(readFileSync(file, "utf8") || "{}").pid)[0];
  onTestFinished(async () => {
    const exited = once(server, "exit");
    end(-server.pid);
    if (runtimePid()) end(runtimePid());
    await exited;
  });
  await until(() => fetch(`${url}/healthz`).catch(() => false), 120_000);
  return { url, home, runtimePid };
}

/** A browser that can reach nothing but this machine. */
export async function openBrowser() {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];
  const browser = await chromium.launch({ executablePath: findProgram("chromium"), args });
  onTestFinished(() => browser.close());
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1200, height: 680 }, locale: "en", permissions });
  context.setDefaultTimeout(120_000);
  return context.newPage();
}
