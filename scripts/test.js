// `npm test` runs the tests, and `npm test -- WORD` the files with that word in their path. Those on real applications,
// which must first be installed, are run by `npm run test:apps`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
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
].map((name) => join("test", `${name}.test.js`));

await setUp();
const apps = process.argv[2] === "--apps";
const all = process.argv[2] === "--all";
const words = process.argv.slice(apps || all ? 3 : 2);
const files = readdirSync(join(root, "test"), { recursive: true })
  .filter((file) => file.endsWith(".test.js") && file.startsWith("apps/") === apps)
  .filter((file) => words.length === 0 || words.some((word) => file.includes(word)))
  .map((file) => join("test", file))
  .sort();
if (files.length === 0) {
  console.error(`No test file has ${words.join(" or ")} in its path.`);
  process.exit(2);
}
if (!apps) installChromiumLanguages();
const env = {
  ...process.env,
  ...(await temporalLauncher(process.env)),
  LONG_TESTS: all || words.length > 0 ? "1" : "",
};

/** Resolves with whether they passed, and with their report if that was piped. */
async function run(files, concurrency, stdout) {
  const args = ["--test", "--test-reporter=spec", `--test-concurrency=${concurrency}`, "--test-timeout=600000"];
  const child = spawn(process.execPath, [...args, ...files], { cwd: root, env, stdio: ["inherit", stdout, "inherit"] });
  const [[status], report] = await Promise.all([once(child, "exit"), child.stdout && buffer(child.stdout)]);
  return { passed: status === 0, report };
}

// Each file runs a browser and most a server, so more than two busy ones at once would starve the leases of a small
// machine. Those that mostly wait go one at a time beside them.
const waiting = files.filter((file) => MOSTLY_WAITING.includes(file));
const busy = files.filter((file) => !waiting.includes(file));
if (waiting.length === 0 || busy.length === 0) process.exit((await run(files, 2, "inherit")).passed ? 0 : 1);
const [first, second] = await Promise.all([run(busy, 2, "inherit"), run(waiting, 1, "pipe")]);
process.stdout.write(second.report);
const passed = first.passed && second.passed;
console.log(passed ? "\nBoth groups of tests passed." : "\nTests failed. Each of the two groups has a summary above.");
process.exitCode = passed ? 0 : 1;
