// npm run chaos -- [--faults N] [--seed N] [--part K/N] [--out FILE] [--lanes N] [--lease MS] [--only KIND] [--site KIND]
//                  [--receipts] [--resend-if-absent] [--no-journal]
// npm run chaos -- --sum FILE...     adds up the parts that --out has written
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { setUp } from "../../scripts/set-up.js";
import { temporalLauncher } from "../../scripts/temporal-launcher.js";
import { KINDS, planTasks, SITE_KINDS } from "./plan.js";
import { isWrong, judge, tableOf, waysTable } from "./tally.js";

const text = (value) => ({ type: "string", default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    faults: text("1000"),
    seed: { type: "string" },
    part: text("1/1"),
    out: { type: "string" },
    lanes: text("4"),
    lease: text("2500"),
    only: { type: "string", multiple: true },
    site: { type: "string", multiple: true },
    receipts: { type: "boolean" },
    "resend-if-absent": { type: "boolean" },
    "no-journal": { type: "boolean" },
    sum: { type: "boolean" },
  },
});

function demand(condition, message) {
  if (condition) return;
  console.error(message);
  process.exit(2);
}

async function runPart() {
  const [part, parts] = values.part.split("/").map(Number);
  const [amount, seed, lanes, lease] = [values.faults, values.seed ?? Date.now() % 1e6, values.lanes, values.lease].map(
    Number,
  );
  const isCount = (number) => Number.isInteger(number) && number > 0;
  demand([amount, seed + 1, lanes, lease].every(isCount), "--faults, --seed, --lanes and --lease take whole numbers.");
  demand(lease >= 1000, "--lease must be at least 1000 milliseconds.");
  demand([part, parts].every(isCount) && part <= parts, "--part takes a part and the number of parts, such as 2/4.");
  demand(parts === 1 || values.seed, "--part needs --seed, so that all the parts come from one plan.");
  demand(values.only?.every((kind) => KINDS.includes(kind)) ?? true, `--only takes one of: ${KINDS.join(", ")}`);
  demand(
    values.site?.every((kind) => SITE_KINDS.includes(kind)) ?? true,
    `--site takes one of: ${SITE_KINDS.join(", ")}`,
  );
  demand(positionals.length === 0, "Only --sum takes files.");

  await setUp();
  Object.assign(process.env, await temporalLauncher(process.env));
  const { runLane } = await import("./lane.js");
  const resends = values["resend-if-absent"];
  const agent = { journal: !values["no-journal"], receipts: values.receipts || resends, resends };
  const plan = { seed, amount, kinds: values.only, sites: values.site, ...agent };
  const all = planTasks(plan);
  const tasks = all.slice(...[part - 1, part].map((edge) => Math.round((all.length * edge) / parts)));
  const done = [];
  // It is judged anew each time, since a worker that was frozen may send something after its task has ended.
  const outcome = () => ({
    plan,
    tasks: done.length,
    rows: done.flatMap(judge),
    problems: done.flatMap((task) => task.problems),
  });
  const save = () => values.out && writeFileSync(values.out, JSON.stringify(outcome()));
  const onTask = (task) => {
    const wrong = judge(task)
      .filter(isWrong)
      .map((row) => JSON.stringify(row));
    const ways = judge(task).flatMap(({ invoice, ways }) =>
      Object.keys(ways).flatMap((way) => (way !== "known" && ways[way] > 0 ? `${invoice} ${way}` : [])),
    );
    const heading = `${done.push(task)}/${tasks.length} ${task.id}: ${task.faults[0].site}. Settled: ${ways.join(", ") || "none"}`;
    console.error([heading, ...wrong].join("\n  "));
    save();
  };
  console.error(`Seed ${seed}`);
  const cleanUps = [];
  const scope = { after: (cleanUp) => cleanUps.push(cleanUp) };
  const queue = [...tasks];
  const lane = () => runLane(scope, queue, { ...agent, leaseTimeoutMs: lease, onTask });
  const endings = await Promise.allSettled(Array.from({ length: Math.min(lanes, tasks.length) }, lane));
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  save();
  for (const { status, reason } of endings) if (status === "rejected") throw reason;
  return outcome();
}

function addUp(files) {
  demand(files.length > 0, "--sum takes the files that --out has written.");
  const parts = files.map((file) => JSON.parse(readFileSync(file, "utf8")));
  const rows = parts.flatMap((part) => part.rows);
  demand(new Set(parts.map(({ plan }) => JSON.stringify(plan))).size === 1, "These parts come from different plans.");
  demand(new Set(rows.map(({ invoice }) => invoice)).size === rows.length, "Some of these parts overlap.");
  const tasks = parts.reduce((sum, part) => sum + part.tasks, 0);
  return { plan: parts[0].plan, tasks, rows, problems: parts.flatMap((part) => part.problems) };
}

const { plan, tasks, rows, problems } = values.sum ? addUp(positionals) : await runPart();
for (const by of ["site", "kind", "moment"]) console.table(tableOf(rows, by));
console.table(waysTable(rows));
for (const problem of problems) console.log(problem);
const struck = rows.filter((row) => row.faults > 0).length;
console.log(`Seed ${plan.seed}: ${struck} of the plan's ${plan.amount} faults struck, in ${tasks} tasks.`);
process.exit(problems.length > 0 || rows.some(isWrong) ? 1 : 0);
