import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Outcome } from "@troupe/protocol";
import { scratchDir, until } from "@troupe/testkit";
import { expect, test } from "vitest";
import { localHost, rig, rigOf } from "./rig.ts";

const artifactIn = ({ text }: Outcome) => /cmd-\d+\.txt/.exec(text)?.[0];

test.each([
  ["cat; read v; echo end", "ok", /^Exit code 0.\nend$/],
  ["grep zzz a.txt", "error", /^Exit code 1.\n\(no output\)$/],
  ["sleep 600 & echo up", "ok", /background.\nup\n/],
  ["echo up; while :; do echo more; sleep 0.05; done &", "ok", /background.\nup\n/],
  ["git -c core.pager='sleep 600' var GIT_PAGER", "ok", /\ncat$/],
  ["echo 'R&amp;D'", "ok", /\nR&amp;D$/],
])("%s returns", async (command, status, text) => {
  expect(await rig().use("execute_command", { command })).toEqual({ status, text: expect.stringMatching(text) });
});

test("a command runs in the folder that is named, which must exist", async () => {
  const { use } = rig({ "d/x": "" });
  expect((await use("execute_command", { command: "ls", cwd: "d" })).text).toMatch(/\nx$/);
  expect((await use("execute_command", { command: "ls", cwd: "none" })).text).toBe("none does not exist.");
});

test("with no timeout of its own, a command is stopped at the limit", async () => {
  const { use, host } = rigOf(localHost({ commandLimitSeconds: 0.05 }), {});
  expect(await use("execute_command", { command: "sleep 600" })).toMatchObject({
    status: "error",
    text: expect.stringMatching(/time limit/),
  });
  expect(await host.background("t")).toEqual([]);
});

test("the model can wait for a background command, or stop it as it is told", async () => {
  const { use, write } = rig();
  const slow = await use("execute_command", {
    command: "until [ -f go ]; do sleep 0.02; done; echo end; exit 4",
    timeout: 0.01,
  });
  const waited = use("read_command_output", { artifact_id: artifactIn(slow), wait: 50 });
  write("go", "");
  expect((await waited).text).toBe("Exit code 4.\nBytes 0 to 4 of 4:\nend\n");

  const endless = await use("execute_command", { command: "sleep 600 &" });
  await use("execute_command", { command: /kill [^\]]+/.exec(endless.text)?.[0] });
  expect((await use("read_command_output", { artifact_id: artifactIn(endless), wait: 50 })).polling).toBe(false);
});

test("saved output is paged by whole lines and searched, with no approval", async () => {
  const { use } = rig();
  const artifact_id = artifactIn(await use("execute_command", { command: "seq 1 9000; echo 'F(x'" }));
  const read = async (args: object) =>
    (await use("read_command_output", { artifact_id, ...args }, { policy: { allow: [] } })).text;
  expect(await read({ offset: 2, limit: 5 })).toMatch(/Bytes 2 to 6 of \d+:\n2\n3\n$/);
  expect(await read({ search: "f(X" })).toMatch(/\d+: F\(x$/);
  expect(await read({ search: "^[12]$", offset: 2 })).toMatch(/:\n2: 2$/);
  expect(await read({ offset: 10 ** 9 })).toMatch(/No output from/);
  expect(await read({ artifact_id: "cmd-1.txt" })).toMatch(/no saved output/);
});

test("saved output is paged between characters, from any offset and with any limit", async () => {
  const { use } = rig();
  const text = "aé状😀".repeat(2000);
  const artifact_id = artifactIn(await use("execute_command", { command: `printf ${text}` }));
  for (const limit of [1, 5, 6, 7]) {
    for (let offset = 0; offset < 10; offset++) {
      const page = await use("read_command_output", { artifact_id, offset, limit });
      const [, from, to, shown] = /Bytes (\d+) to (\d+) of \d+:\n([aé状😀]+)$/u.exec(page.text) ?? [];
      expect(Number(from)).toBe([0, 1, 3, 6, 10].find((start) => start >= offset));
      expect(shown).toBe(Buffer.from(text).toString("utf8", Number(from), Number(to)));
    }
  }
});

test("short output is not kept, and the same command gives the same result", async () => {
  const stateDir = scratchDir();
  const { use } = rigOf(localHost({ stateDir }), {});
  expect(await use("execute_command", { command: "ls" })).toEqual(await use("execute_command", { command: "ls" }));
  expect(readdirSync(join(stateDir, "output"))).toEqual([]);
});

test("a later host tells what a command had printed before the crash", async () => {
  const stateDir = scratchDir();
  const { host, call, cleared } = rigOf(localHost({ stateDir }), {});
  const intent = await cleared(call("execute_command", { command: "echo half; sleep 600" }));
  const events: unknown[] = [];
  const subscription = host.run(intent, new AbortController().signal).subscribe((event) => events.push(event));
  await until(() => events.length > 0);
  expect((await localHost({ stateDir }).recover(intent))?.text).toMatch(/unknown.*half/s);

  subscription.unsubscribe();
  await until(async () => (await host.background("t")).length === 0);
});
