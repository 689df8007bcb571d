// `npm test` runs the quick tests, and `npm run test:slow` the others. `npm test -- WORD` runs all those of the files with
// that word in their path. Those on real applications, which must first be installed, are run by `npm run test:apps`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { installChromiumLanguages, root, setUp } from "./set-up.js";
import { temporalLauncher } from "./temporal-launcher.js";

/** These spend most of their time waiting for a lease or a deadline to run out, and use little CPU meanwhile. */
const MOSTLY_WAITING = [
  "browser/policy",
  "browser/repeats",
  "browser/request-rules",
  "browser/tools",
  "chaos/slice",
  "cli/directing",
  "durability/approvals",
  "durability/failover",
  "durability/outages",
  "durability/pool",
  "durability/repeats",
  "models/faults",
  "models/matrix",
  "office/schedules",
  "remote/cdp",
  "remote/clouds",
  "submissions/crashes",
].map((name) => join("test", `${name}.test.js`));

await setUp();
const [mode] = process.argv.slice(2).filter((word) => /^--(apps|all|slow)$/.test(word));
const words = process.argv.slice(2).filter((word) => word !== mode);
const apps = mode === "--apps";
/** What `longTest` does. */
const slowTests = mode === "--slow" ? "only" : mode || words.length > 0 ? "run" : "skip";
const files = readdirSync(join(root, "test"), { recursive: true })
  .filter((file) => file.endsWith(".test.js") && file.startsWith("apps/") === apps)
  .filter((file) => words.length === 0 || words.some((word) => file.includes(word)))
  .map((file) => join("test", file))
  .filter((file) => slowTests !== "only" || readFileSync(join(root, file), "utf8").includes("longTest"))
  .sort();
if (files.length === 0) {
  console.error(`No test file has ${words.join(" or ")} in its path.`);
  process.exit(2);
}
if (!apps) installChromiumLanguages();
const env = { ...process.env, ...(await temporalLauncher(process.env)), SLOW_TESTS: slowTests };
let leftOut = 0;

/** Resolves with whether they passed. Each line of their report goes to `print`. */
async function run(files, concurrency, print) {
  const args = ["--test", "--test-reporter=spec", `--test-concurrency=${concurrency}`, "--test-timeout=600000"];
  if (slowTests === "only") args.push("--test-only");
  const child = spawn(process.execPath, [...args, ...files], { cwd: root, env, stdio: ["inherit", "pipe", "inherit"] });
  const exited = once(child, "exit");
  for await (const line of createInterface({ input: child.stdout })) {
    leftOut += Number(/^ℹ skipped (\d+)/.exec(line)?.[1] ?? 0);
    // Node 20 lists as skipped each quick test that `--test-only` passes over.
    if (slowTests !== "only" || !/# 'only' option not set$|^ℹ (skipped|tests) \d+$/.test(line)) print(line);
  }
  return (await exited)[0] === 0;
}

// Each file runs a browser and most a server, so more than two busy ones at once would starve the leases of a small
// machine. Those that mostly wait go one at a time beside them.
const waiting = files.filter((file) => MOSTLY_WAITING.includes(file));
const busy = files.filter((file) => !waiting.includes(file));
const later = [];
const groups =
  waiting.length === 0 || busy.length === 0
    ? [run(files, 2, console.log)]
    : [run(busy, 2, console.log), run(waiting, 1, (line) => later.push(line))];
const passed = (await Promise.all(groups)).every(Boolean);
console.log(
  [...later, "", passed ? "The tests passed." : "Tests failed. Each group has its summary above."].join("\n"),
);
if (slowTests === "skip")
  console.log(
    `Left out: the ${leftOut} slow tests that are listed as skipped (npm run test:slow), and test:upgrade, test:package ` +
      "and test:topology. .ci/run runs them all. Only test:apps needs applications installed.",
  );
process.exitCode = passed ? 0 : 1;
