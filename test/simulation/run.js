// npm run simulate -- [--faults N] [--seed S] [--off RULE]
import { parseArgs } from "node:util";
import { setUp } from "../../scripts/set-up.js";

function wholeNumber(name, text, least) {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) < 2 ** 32) return Number(text);
  throw new Error(`--${name} must be a whole number from ${least} to ${2 ** 32 - 1}, and not "${text}".`);
}

async function main() {
  const text = { type: "string" };
  const { values } = parseArgs({ options: { faults: text, seed: text, off: text } });
  const faults = wholeNumber("faults", values.faults ?? "10000", 1);
  const seed = wholeNumber("seed", values.seed ?? "1", 0);
  await setUp();
  const { explain, simulate } = await import("./simulate.js");
  const onFailure = (found) =>
    console.log(`After ${found.faults} faults, seed ${found.seed}: ${found.broken.split("\n")[0]}`);
  const figuresOf = (totals) =>
    Object.entries(totals)
      .map(([name, total]) => `${total} ${name}`)
      .join(", ");
  const onProgress = (totals) => console.log(`So far: ${figuresOf(totals)}.`);
  const { totals, failure } = await simulate({ faults, seed, off: values.off, onFailure, onProgress });
  console.log(`Seed ${seed}: ${figuresOf(totals)}.`);
  console.log(failure ? `An invariant was broken. ${await explain(failure)}` : "No invariant was broken.");
  return failure ? 1 : 0;
}

process.exitCode = await main().catch((error) => (console.error(error.message), 2));
