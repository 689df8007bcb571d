// `npm start` shows the demo, and `npm start -- ARGS` runs any command.
import { setUp } from "./set-up.js";

await setUp();
if (process.argv.length === 2) process.argv.push("demo");
// npm moves to the package's folder, but paths in the arguments are meant from where the user stands.
process.chdir(process.env.INIT_CWD ?? ".");
await import("../dist/cli/main.js");
