import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { messageOf, UsageError } from "@troupe/protocol";
import { cleanEnv, scratchDir, serving, until } from "@troupe/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkSandbox } from "../src/index.ts";
import { localHost, rig, rigOf } from "./rig.ts";

const lack = await checkSandbox(cleanEnv("/")).catch(messageOf);
if (lack && process.env.CI) throw new Error(lack);
if (lack) console.warn(`SKIPPED the sandbox's tests. ${lack}`);

const SANDBOX = { policy: { sandbox: true } };

describe.skipIf(lack)("a confined command", () => {
  test("writes only in the workspace and the scratch folder, and not to protected paths", async () => {
    const { use, has, host } = rig({ ".git/config": "" }, SANDBOX);
    const elsewhere = scratchDir();
    const command = `touch in "$TMPDIR/note" .git/hook ${elsewhere}/out; cat a.txt > /dev/stderr; exit 5`;
    expect((await use("execute_command", { command })).text).toMatch(/^Exit code 5.*AAA/s);
    expect([has("in"), existsSync(join(host.scratchDir("t"), "note"))]).toEqual([true, true]);
    expect([has(".git/hook"), existsSync(join(elsewhere, "out"))]).toEqual([false, false]);
  });

  test("cannot reach a server that others can", async () => {
    const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const command = `cat < /dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
    const { use } = rig();
    expect((await use("execute_command", { command })).status).toBe("ok");
    expect((await use("execute_command", { command }, SANDBOX)).status).toBe("error");
  });

  test("may leave a process in the background, which ends with the task", async () => {
    const { use, host } = rig({}, SANDBOX);
    expect((await use("execute_command", { command: "sleep 600 & echo up" })).text).toMatch(/background.\nup/);
    await host.release("t");
    expect(await host.background("t")).toEqual([]);
  });
});

describe.skipIf(lack)("a confined command with allowed hosts", () => {
  const allowing = (...allowHosts: string[]) => ({ policy: { sandbox: true, allowHosts } });

  test("reaches those, through a tunnel too, and no other by any route", async () => {
    const [open, closed] = [await serving(), await serving()];
    const { use } = rig({}, allowing(open.host));
    const tries = [
      `${open.url}plain`,
      `-p ${open.url}tunnel`,
      closed.url,
      `-p ${closed.url}`,
      `--noproxy '*' ${closed.url}`,
    ];
    const { text } = await use("execute_command", { command: tries.map((words) => `curl -s ${words}`).join("; ") });
    expect([open.seen, closed.seen]).toEqual([["/plain", "/tunnel"], []]);
    expect(text).toMatch(/^Exit code 7.\nhellohello.*\[The sandbox does not reach 127.0.0.1:\d+. .*--allow-host\]$/s);
  });

  test("goes on through the user's own proxy", async () => {
    const [upstream, open] = [await serving(), await serving()];
    const { use } = rigOf(
      localHost({ env: { ...cleanEnv(scratchDir()), HTTPS_PROXY: upstream.url } }),
      {},
      allowing(open.host),
    );
    await use("execute_command", { command: `curl -s https://${open.host}/` });
    expect(upstream.seen).toEqual([`CONNECT ${open.host}`]);
  });

  test("keeps its way out for as long as it runs in the background", async () => {
    const open = await serving();
    const { use, write, host } = rig({}, allowing(open.host));
    const command = `(until test -e go; do sleep 0.02; done; curl -s ${open.url}late) &`;
    expect((await use("execute_command", { command })).text).toMatch(/background/);
    write("go", "");
    await until(async () => (await host.background("t")).length === 0);
    expect(open.seen).toEqual(["/late"]);
  });
});

describe.skipIf(lack)("credentials", () => {
  test("are hidden from a confined command, even in its workspace and behind a link", async () => {
    const secrets = [".ssh/id", ".netrc", "dotfiles/aws/credentials", ".config/gh/hosts.yml", "keys/kube"];
    const troupe = [".env", "mcp_settings.json", "mcp-logins/a.json"].map((name) => `troupe/${name}`);
    const files = {
      ...Object.fromEntries([...secrets, ...troupe].map((name) => [name, "SECRET"])),
      ".bashrc": "PLAIN",
    };
    const home = scratchDir({ ...files, ".npmrc": "//localhost/:_authToken=SECRET", ".yarnrc.yml": "PLAIN" });
    symlinkSync("dotfiles/aws", join(home, ".aws"));
    const env = { ...cleanEnv(home), TROUPE_HOME: join(home, "troupe"), KUBECONFIG: join(home, "keys/kube") };
    const { use } = rigOf(localHost({ env }), {}, { folder: { root: home, originals: [] } });
    const command = "grep -rhos 'SECRET\\|PLAIN' .";
    expect((await use("execute_command", { command })).text.match(/SECRET/g)).toHaveLength(9);
    expect((await use("execute_command", { command }, SANDBOX)).text.match(/SECRET|PLAIN/g)).toEqual([
      "PLAIN",
      "PLAIN",
    ]);
  });
});

test.runIf(process.platform === "linux")("with no sandbox, nothing runs", async () => {
  const env = { PATH: scratchDir() };
  await expect(checkSandbox(env)).rejects.toThrow(UsageError);
  const { use, has } = rigOf(localHost({ env }), {}, SANDBOX);
  expect((await use("execute_command", { command: ": > m" })).text).toMatch(/bubblewrap/);
  expect(has("m")).toBe(false);
});
