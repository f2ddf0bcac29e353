import { finish, perTurn, serving, until, use } from "@troupe/testkit";
import { expect, it } from "vitest";
import { scene, together } from "./scene.ts";

const page = (url: string) => use("web_fetch", { url });

it("asks once for each host of a tree, and for a local one even under --yes", async () => {
  const [docs, other] = [await serving(), await serving()];
  const s = await scene(
    perTurn(together(page(`${docs.url}a`), page(`${docs.url}b`)), page(`${docs.url}c`), page(other.url), finish()),
  );
  const run = await s.start({ onAsk: "wait" });
  const asks = () => s.events.filter(({ type }) => type === "call.asked");
  await until(() => asks().length === 2);
  expect(docs.seen).toEqual([]);
  await s.runtime.send({ type: "decide", taskId: "t", callId: asks()[0].callId, decision: { type: "approve" } });
  await until(() => asks().length === 3);
  expect([docs.seen.toSorted(), asks()[2].ask.host]).toEqual([["/a", "/b", "/c"], other.host]);
  await s.runtime.send({ type: "decide", taskId: "t", callId: asks()[2].callId, decision: { type: "deny" } });
  expect(await run.result).toMatchObject({ status: "completed" });
  expect(other.seen).toEqual([]);
});

it("refuses a list of hosts without the sandbox, or with a URL in it", async () => {
  const s = await scene(finish());
  await expect(s.start({ allowHosts: ["localhost"] })).rejects.toThrow("--allow-host needs --sandbox");
  await expect(s.start({ sandbox: true, allowHosts: ["http://localhost/"] })).rejects.toThrow("expected a host");
});
