import { byMark, finish, inOrder, perTurn, until, use } from "@troupe/testkit";
import { firstValueFrom } from "rxjs";
import { expect, it } from "vitest";
import { fanOut, scene } from "./scene.ts";

/** It answers each line that is added to `ping`, and so shows that it is alive. */
const SERVER = "touch ping; echo listening; exec tail -s 0.02 -f ping";
const serve = (command = SERVER) => use("execute_command", { command, timeout: 0.05 });
const isAlive = (result) => {
  try {
    return process.kill(Number(/kill -- (-\d+)/.exec(result)[1]), 0);
  } catch {
    return false;
  }
};

it("keeps a server after its task, shows it to the next run, and stops it on request", async () => {
  const readOutput = () => use("read_command_output", { artifact_id: s.runtime.servers.list()[0].id });
  const s = await scene(inOrder(serve(), finish("Up."), readOutput, finish()));
  expect((await s.run({ keepServers: true })).status).toBe("completed");
  expect(s.results(0)[0]).toContain("It goes on after your task ends");
  const [server] = s.runtime.servers.list();
  expect(server).toMatchObject({ taskId: "t", command: SERVER });
  await until(() => server.output().includes("listening"));
  s.write("ping", "still here\n");
  await until(() => server.output().includes("still here"));

  await s.resume({ message: "Is it up?", keepServers: true });
  expect(s.model.requests[2].raw).toContain(`${server.id}: touch ping`);
  expect(s.model.requests[3].results[0]).toMatch(/still running[\s\S]*still here/);

  const ended = [];
  s.runtime.servers.ended$.subscribe((one) => ended.push(one));
  await s.runtime.servers.stop(server.id);
  expect([s.runtime.servers.list(), ended]).toEqual([[], []]);
  await until(() => !isAlive(s.results(0)[0]));
});

it("tells of a server that ends by itself, and ends the others when the runtime closes", async () => {
  const s = await scene(perTurn(serve("until test -e go; do sleep 0.02; done; echo crashed"), serve(), finish()));
  await s.run({ keepServers: true });
  const ended = firstValueFrom(s.runtime.servers.ended$);
  s.write("go", "");
  expect((await ended).output()).toBe("crashed\n");
  expect(isAlive(s.results(1)[0])).toBe(true);
  await s.runtime.close();
  await until(() => !isAlive(s.results(1)[0]));
});

it("keeps none unless asked to, and none that runs in a copy", async () => {
  const child = perTurn(serve("sleep 600"), finish());
  const s = await scene(byMark({ ONE: child, TWO: child, ROOT: perTurn(fanOut("ONE", "TWO"), finish()), LONE: child }));
  await s.run({ keepServers: true });
  await s.run({ id: "other", prompt: "LONE" });
  expect(s.runtime.servers.list()).toEqual([]);
  for (const mark of ["ONE", "LONE"]) {
    expect(s.results(0, mark)[0]).toContain("It is stopped when your task ends");
    await until(() => !isAlive(s.results(0, mark)[0]));
  }
});
