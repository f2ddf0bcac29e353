// One process of `npm run simulate`. It plays every `step`th seed, and goes on after one that fails.
import { simulate } from "./simulate.ts";

const [first, last, step] = process.argv.slice(2).map(Number);
for (let seed = first; seed <= last; seed += step) {
  await simulate(seed).catch((error) => {
    console.error(`Seed ${seed} broke a promise:`, first === last ? error : error.message);
    process.exitCode = 1;
  });
  if (seed % 5000 === 0) console.log(`At seed ${seed}.`);
}
