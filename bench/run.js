// npm run bench -- [NAME...]
import { cpus } from "node:os";
import { setUp } from "../scripts/set-up.js";

const BENCHMARKS = ["steps", "start-up", "load", "batch", "extract", "failover", "long-task", "observe", "waiting"];

const names = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
if (names.some((name) => !BENCHMARKS.includes(name))) {
  console.error(`The benchmarks are: ${BENCHMARKS.join(", ")}`);
  process.exit(2);
}
await setUp();
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);

let missed = false;
for (const name of names) {
  const cleanUps = [];
  const { default: benchmark } = await import(`./${name}.js`);
  console.log(`\n${name}`);
  try {
    for (const { what, value, limit } of await benchmark({ after: (cleanUp) => cleanUps.push(cleanUp) })) {
      const verdict = limit === undefined ? "" : `  (limit ${limit}: ${value <= limit ? "met" : "MISSED"})`;
      console.log(`  ${what}: ${typeof value === "number" ? Number(value.toFixed(2)) : value}${verdict}`);
      missed ||= value > limit;
    }
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
process.exit(missed ? 1 : 0);
