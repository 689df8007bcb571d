// npm run chaos -- [--faults N] [--seed N] [--lanes N] [--only KIND] [--no-journal]
import { parseArgs } from "node:util";
import { setUp } from "../../scripts/set-up.js";
import { KINDS, MOMENTS, planFaults } from "./plan.js";

await setUp();
const { judge, runLane } = await import("./lane.js");

const text = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: {
    faults: text("500"),
    seed: text(String(Date.now() % 1e6)),
    lanes: text("2"),
    only: { type: "string", multiple: true },
    "no-journal": { type: "boolean" },
  },
});
const [amount, seed, lanes] = [values.faults, values.seed, values.lanes].map(Number);
if (
  ![amount, seed + 1, lanes].every((number) => Number.isInteger(number) && number > 0) ||
  values.only?.some((kind) => !KINDS.includes(kind))
) {
  console.error(`--faults, --seed and --lanes take whole numbers, and --only one of: ${KINDS.join(", ")}`);
  process.exit(2);
}

const faults = planFaults(seed, amount, values.only);
const cleanUps = [];
const scope = { after: (cleanUp) => cleanUps.push(cleanUp) };
let done = 0;
const onTask = (task) => {
  const summary = task.faults.map(({ kind, moment }) => `${kind}/${moment}`).join(", ");
  console.error(
    `${(done += task.faults.length)}/${amount} ${task.id} ${JSON.stringify(judge(task))} ${summary} ${task.problems}`,
  );
};
console.error(`Seed ${seed}`);
const share = Math.ceil(amount / lanes);
const running = Array.from({ length: lanes }, (_, lane) => {
  return runLane(scope, faults.slice(lane * share, (lane + 1) * share), {
    journal: !values["no-journal"],
    name: `lane${lane}`,
    onTask,
  });
});
const tasks = (await Promise.all(running)).flat();
for (const cleanUp of cleanUps.reverse()) await cleanUp();

const struck = faults.filter((fault) => fault.struck);
const row = (some) => ({
  ...Object.fromEntries(MOMENTS.map((moment) => [moment, some.filter((fault) => fault.moment === moment).length])),
  all: some.length,
  "needed a person": some.filter((fault) => fault.asked > 0).length,
  duplicates: some.filter((fault) => fault.payments > 1).length,
});
console.table({
  ...Object.fromEntries(KINDS.map((kind) => [kind, row(struck.filter((fault) => fault.kind === kind))])),
  all: row(struck),
});

const total = (key) => tasks.reduce((sum, task) => sum + judge(task)[key], 0);
const problems = tasks.flatMap((task) => task.problems);
const lost = tasks.filter(({ result }) => result?.status !== "success").length;
for (const problem of problems) console.log(problem);
console.log(
  `Seed ${seed}: ${struck.length} faults in ${tasks.length} tasks. ${total("duplicates")} duplicate writes, ${lost} lost tasks, ` +
    `${total("unpaid")} unpaid invoices, ${total("unreported")} unreported writes.`,
);
process.exit(problems.length + total("duplicates") + total("unpaid") + total("unreported") > 0 ? 1 : 0);
