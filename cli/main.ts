#!/usr/bin/env node
import { CommanderError } from "commander";
import { hasCode } from "../src/base/errors.js";
import { EXIT } from "./exit.js";
import { describeFailure } from "./failures.js";
import { program } from "./program.js";

let failed = false;

function fail(error: unknown, what = ""): void {
  if (!failed) console.error(`perdure: ${what}${describeFailure(error)}`);
  failed = true;
}

// Output that cannot be written, or a reader that has seen enough, must not bring down a worker in the middle of a write.
process.stdout.on("error", (error) => hasCode(error, "EPIPE", "EIO") || fail(error, "The output cannot be written. "));
process.stderr.on("error", () => undefined);
process.on("exit", () => failed && (process.exitCode = EXIT.usage));
process.on("uncaughtException", (error) => {
  fail(error);
  process.exit();
});

try {
  await program().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.usage;
  else fail(error);
}
