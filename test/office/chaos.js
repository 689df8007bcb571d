// npm run chaos:batch -- [--rows N] [--kills N] [--slots N]
import { parseArgs } from "node:util";
import { setUp } from "../../scripts/set-up.js";

await setUp();
const { runKilledBatch } = await import("./killed-batch.js");

const text = (value) => ({ type: "string", default: value });
const { values } = parseArgs({ options: { rows: text("200"), kills: text("5"), slots: text("4") } });
const [rows, kills, slots] = [values.rows, values.kills, values.slots].map(Number);
if (![rows, kills + 1, slots].every((number) => Number.isInteger(number) && number > 0)) {
  console.error("--rows, --kills and --slots take whole numbers.");
  process.exit(2);
}

const cleanUps = [];
const began = performance.now();
let passed;
try {
  const run = await runKilledBatch({ after: (cleanUp) => cleanUps.push(cleanUp) }, { rows, kills, slots });
  const counts = [run.payments, run.paidOnce, run.lines, run.rightLines];
  passed = run.code === 0 && run.kills === kills && run.badOutReads === 0 && counts.every((each) => each === rows);
  if (!passed) console.error(run.stderr);
  console.log(
    `${rows} rows on ${slots} slots, killed ${run.kills} times, in ${Math.round((performance.now() - began) / 1000)} s. ` +
      `The site had ${run.payments} payments, and ${run.paidOnce} rows were paid once. ${run.asked} repeats were settled. ` +
      `--out has ${run.rightLines} right lines of ${run.lines}, and was not whole in ${run.badOutReads} of ${run.outReads} reads.`,
  );
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
process.exit(passed ? 0 : 1);
