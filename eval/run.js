// npm run eval -- --model M: measures a model on office tasks in real applications. See docs/evaluation.md.
import { setUp } from "../scripts/set-up.js";
import { readFlags, USAGE } from "./flags.js";
import { HEADING, listOf, rowOf, summaryOf, totalOf } from "./report.js";

const interruption = new AbortController();

/** Resolves with the exit status. */
async function main() {
  const flags = readFlags(process.argv.slice(2));
  if (flags.help || flags.list) {
    console.log(flags.help ? USAGE : listOf(flags.tasks, flags));
    return 0;
  }
  await setUp();
  // This imports the build, which a fresh clone has only now.
  const { attempt, checkModel } = await import("./attempt.js");
  await checkModel(flags);
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interruption.abort());

  const progress = flags.json ? console.error : console.log;
  const outcomes = [];
  progress(HEADING);
  try {
    for (const task of flags.tasks) {
      outcomes.push(await attempt(task, flags, interruption.signal));
      progress(rowOf(outcomes.at(-1)));
    }
  } finally {
    // The tasks that ran were paid for, so they are reported even when the run stops early.
    const total = totalOf(outcomes);
    const report = { model: flags.model, toolset: flags.toolset ?? null, tasks: outcomes, total };
    console.log(flags.json ? JSON.stringify(report, null, 2) : summaryOf(total));
  }
  return outcomes.every(({ passed }) => passed) ? 0 : 1;
}

process.exitCode = await main().catch((error) => {
  const { aborted } = interruption.signal;
  console.error(aborted ? "Interrupted." : error.message);
  return aborted ? 130 : 2;
});
