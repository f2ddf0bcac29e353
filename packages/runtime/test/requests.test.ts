// Every request carries the first one, and a provider's cache serves only what an earlier request began with.
import { byMark, finish, perTurn, use } from "@troupe/testkit";
import { describe, expect, it } from "vitest";
import { fanOut, PROVIDERS, read, scene, shell, together, write } from "./scene.ts";

const MAX_FIRST_REQUEST_BYTES = 14_000;

/** A project large enough to fill the first message's list of files. */
const files = {
  ...Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`src/module-${n}.ts`, ""])),
  "package.json": JSON.stringify({ scripts: { test: "vitest" } }),
  "pnpm-lock.yaml": "",
};

const withoutCacheMarks = (value) =>
  JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner));

/** What a provider's cache compares, as it went over the wire. */
function cacheable({ raw }) {
  const { tools, system, instructions, messages, input } = JSON.parse(raw);
  return [tools, system ?? instructions ?? null, ...(messages ?? input)].map(withoutCacheMarks);
}

describe.each(PROVIDERS)("through %s", (provider) => {
  it("the first request names the toolchain, and is under 14 kB with any editing tool", async () => {
    for (const editTool of ["edit", "apply_diff", "apply_patch"]) {
      const s = await scene(perTurn(), { provider, files, settings: { editTool } });
      await s.run();
      const [{ raw, prompt }] = s.model.requests;
      expect(prompt).toContain("Toolchain: Node.js with pnpm (tests: pnpm test)");
      expect(Buffer.byteLength(raw), editTool).toBeLessThan(MAX_FIRST_REQUEST_BYTES);
    }
  });

  it("each request extends the last, through every kind of reminder and a resume", async () => {
    const ROOT = perTurn(
      { reasoning: "Plan.", ...use("update_todo_list", { todos: "[ ] mend" }) },
      together(use("edit", { file_path: "a.txt", old_string: "absent", new_string: "x" }), shell("true")),
      write("data.json", "{"),
      { text: "No call." },
      use("teleport"),
      fanOut("CHILD"),
      together(read("a.txt"), use("search_files", { regex: "A", output: "counts" })),
      finish("Early."),
    );
    const s = await scene(byMark({ CHILD: perTurn(write("a.txt", "A")), ROOT }), { provider });
    await s.run({ maxRequests: 4 });
    s.write("package.json", "{}");
    expect(await s.resume({ maxRequests: 99 })).toMatchObject({ status: "completed", result: "Done." });

    const requests = s.of("ROOT").map(cacheable);
    expect(requests).toHaveLength(9);
    for (const [index, request] of requests.slice(1).entries()) {
      expect(request.slice(0, requests[index].length)).toEqual(requests[index]);
    }
  });
});
