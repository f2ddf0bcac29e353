/** Seeded randomness (mulberry32). */
export function dice(seed) {
  let state = seed;
  function random() {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }
  const below = (limit) => Math.floor(random() * limit);
  return { random, below, chance: (odds) => random() < odds, pick: (items) => items[below(items.length)] };
}
