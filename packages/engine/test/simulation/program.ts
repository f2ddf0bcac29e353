import assert from "node:assert/strict";

/**
 * A workflow whose every step depends on all the results before it, and on their order. So a replay that differs in
 * any way from the run that it repeats asks for other steps, or sees other results.
 */
export function simulatedProgram(world, seed) {
  /** What the program has been given, in order, as far as any run has got. */
  const given = [];

  return async (host) => {
    const seen = [];
    let mix = seed;
    const below = (limit) => {
      mix = (Math.imul(mix, 1_103_515_245) + 12_345) >>> 0;
      return (mix >>> 8) % limit;
    };
    // A kill or a power cut may have lost the last results, and then their steps may end otherwise.
    const kept = new Set(world.disk.events.filter(({ type }) => type === "step.ended").map(({ callId }) => callId));
    const lost = given.findIndex(({ ended }) => ![...ended].every((callId) => kept.has(callId)));
    if (lost >= 0) given.length = lost;

    async function take(name, step, signal) {
      const value = await host.step(step, { signal }).catch(({ message }) => message);
      const entry = JSON.stringify([name, value]);
      given[seen.length] ??= { entry, ended: world.endedSteps() };
      world.check(() => assert.equal(entry, given[seen.length].entry, "a replay gives the same results in order"));
      seen.push(entry);
      mix += entry.length;
      return value;
    }

    const agent = (kind, options = {}) => ({ kind, prompt: "depth 2", options });
    const moves = [
      (name) => take(name, agent("agent")),
      (name) => take(name, agent("agent", { verify: "check" })),
      (name) => take(name, { kind: "sh", command: name }),
      (name) => take(name, { kind: "ask", question: "Which?" }),
      async (name) => {
        const draft = await take(name, agent("draft", { verify: "check" }));
        if (draft && below(2)) await take(name, { kind: "accept", draft: draft.id });
      },
      async (name) => {
        const loser = new AbortController();
        const racers = [agent("agent"), { kind: "sleep", ms: below(1000) }];
        await Promise.race(racers.map((step) => take(name, step, loser.signal)));
        loser.abort();
      },
    ];
    const branches = Array.from({ length: 1 + below(3) }, async (_, branch) => {
      for (let move = 0; move < 2; move++) await moves[below(moves.length)](`s${branch}-${move}`);
    });
    await Promise.all(branches);
    return seen.length;
  };
}
