// `npm test` runs the tests, and `npm test -- WORD` the files with that word in their path. Those on real applications,
// which must first be installed, are run by `npm run test:apps`.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { installChromiumLanguages, root, setUp } from "./set-up.js";
import { temporalLauncher } from "./temporal-launcher.js";

await setUp();
const apps = process.argv[2] === "--apps";
const words = process.argv.slice(apps ? 3 : 2);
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
const env = { ...process.env, ...(await temporalLauncher(process.env)) };
// Each file runs a browser and most a server, so more at once would starve the leases of a small machine.
const args = ["--test", "--test-reporter=spec", "--test-concurrency=2", "--test-timeout=600000", ...files];
process.exit(spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" }).status ?? 1);
