// Plays one generated scenario after another, and shrinks the first that breaks an invariant.
import fc from "fast-check";
import { scenarios } from "./scenario.js";
import { without } from "./switches.js";
import { play } from "./world.js";

const drawing = (seed) => ({ seed, numRuns: 1, unbiased: true });
const nameOf = (broken) => broken?.split(":")[0];

/** Each run has a seed of its own, and the first has the seed that is given. So any run can be played alone. */
export const nextSeed = (seed) => (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
export const scenarioOf = (seed) => fc.sample(scenarios, drawing(seed))[0];

/**
 * Returns the `totals`, the `failures`, each with its `seed` and what was `broken`, and the first `failure`.
 * @param options.off the name of a rule to switch off
 * @param options.onFailure is told of each failure as it is found
 * @param options.onProgress is given the totals after every 10,000 faults
 */
export function simulate({ faults, seed, off, onFailure, onProgress }) {
  return without(off, async (switches) => {
    const totals = { runs: 0, faults: 0 };
    const failures = [];
    for (; totals.faults < faults; seed = nextSeed(seed)) {
      const { counts, broken } = await play(scenarioOf(seed), switches);
      const before = totals.faults;
      totals.runs++;
      for (const name in counts) totals[name] = (totals[name] ?? 0) + counts[name];
      if (Math.floor(totals.faults / 10_000) > Math.floor(before / 10_000)) onProgress?.(totals);
      if (!broken) continue;
      failures.push({ seed, broken, off });
      onFailure?.({ seed, broken, faults: totals.faults });
    }
    return { totals, failures, failure: failures[0] };
  });
}

/** Finds the plainest scenario that breaks the same invariant, and tells its story. */
export function explain({ seed, broken, off }) {
  return without(off, async (switches) => {
    const holds = async (scenario) => nameOf((await play(scenario, switches)).broken) !== nameOf(broken);
    const [scenario] = (await fc.check(fc.asyncProperty(scenarios, holds), drawing(seed))).counterexample;
    const shrunk = await play(scenario, switches);
    const isPlain = (value) => [false, "none", "never"].includes(value) || value?.length === 0;
    return [
      shrunk.broken,
      `To see this again: npm run simulate -- --faults 1 --seed ${seed}${off ? ` --off ${off}` : ""}`,
      JSON.stringify(scenario, (key, value) => (isPlain(value) && Number.isNaN(Number(key)) ? undefined : value)),
      shrunk.story(),
    ].join("\n");
  });
}
