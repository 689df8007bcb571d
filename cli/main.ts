#!/usr/bin/env node
import { CommanderError } from "commander";
import { hasCode, messageOf, UsageError } from "../src/loop/errors.js";
import { StoreError } from "../src/store/backend.js";
import { EXIT } from "./exit.js";
import { program } from "./program.js";

// A reader that has seen enough, such as `head`, must not bring down a worker in the middle of a write.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (!hasCode(error, "EPIPE", "EIO")) throw error;
  });
}

try {
  await program().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.usage;
  } else if (error instanceof UsageError || error instanceof StoreError) {
    console.error(`perdure: ${error.message}`);
    process.exitCode = EXIT.usage;
  } else if (error instanceof Error && error.name === "ServiceError") {
    console.error(`perdure: The Temporal server did not answer. ${error.message}: ${messageOf(error.cause)}`);
    process.exitCode = EXIT.usage;
  } else {
    throw error;
  }
}
