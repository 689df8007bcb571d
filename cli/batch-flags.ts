// The flags about rows and stages, which `batch` and `schedule create` share. Every command loads this file.
import type { Command } from "commander";
import type { BatchOptions } from "../client/batches/batch-options.js";
import { perMinute, repeated, smallCount, wholeNumber } from "./flag-values.js";

type Same =
  | "key"
  | "findUrl"
  | "concurrency"
  | "firstAlone"
  | "approveOnce"
  | "retries"
  | "retryFailed"
  | "runAgain"
  | "sheet"
  | "encoding";

export interface BatchFlags extends Pick<BatchOptions, Same> {
  find?: string;
  then?: string[];
  rate?: number;
}

export const withBatchFlags = (command: Command): Command =>
  command
    .option("--key <column>", "the column that tells one row from another (default: all that are filled in)")
    .option("--find <instruction>", "in place of a file: a task finds the rows; needs --key")
    .option("--find-url <url>", "the start page of --find (default: --url)")
    .option(
      "--then <instruction>",
      "a further stage for each row, or @NAME of one in the config file (repeats)",
      repeated,
    )
    .option("--concurrency <n>", "how many rows are worked on at once (default: 4)", wholeNumber)
    .option("--rate <n/period>", "the most rows that start in a period, as 30/m or 500/h", perMinute)
    .option("--first-alone", "run one row at a time until one has succeeded")
    .option("--approve-once", "show the first row's approver all the rows, for one answer")
    .option(
      "--retries <n>",
      "further tries for a task that failed from a fault and sent nothing (default: 2)",
      smallCount,
    )
    .option("--retry-failed", "run the rows that failed again, unless they had sent a write")
    .option("--run-again", "run rows although another batch, or another key, may have sent them")
    .option("--sheet <name>", "which sheet of a workbook")
    .option("--encoding <name>", "of a text file, as windows-1250 (default: utf-8)");
