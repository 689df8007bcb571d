import type { BatchStatus } from "../../client/batches/batch-status.js";
import type { TaskSummary } from "../../client/listing.js";
import { clip, oneLine } from "../../src/base/text.js";
import { printJson, printTable, say, type JsonFlag } from "../output.js";
import { withClient } from "../with-client.js";

const minute = (time: string) => time.slice(0, 16).replace("T", " ");
const brief = (instruction: string) => clip(oneLine(instruction), Math.max(60, (process.stdout.columns ?? 260) - 60));

function taskTable(tasks: TaskSummary[]): string[][] {
  const rows = tasks.map(({ id, state, step, result, createdAt, instruction }) => {
    const standing = `${result?.outcome ?? result?.status ?? state}${result?.verified ? ", verified" : ""}`;
    return [id, standing, String(step), minute(createdAt), brief(instruction)];
  });
  return [["ID", "STATE", "STEP", "STARTED (UTC)", "INSTRUCTION"], ...rows];
}

function batchTable(batches: BatchStatus[]): string[][] {
  const rows = batches.map(({ name, state, rows, succeeded, failed, startedAt, instruction }) => {
    return [name, state, ...[rows, succeeded, failed].map(String), minute(startedAt), brief(instruction)];
  });
  return [["NAME", "STATE", "ROWS", "SUCCEEDED", "FAILED", "STARTED (UTC)", "INSTRUCTION"], ...rows];
}

export default function list({ json, batches }: JsonFlag & { batches?: boolean }): Promise<number> {
  const print = <Entry>(entries: Entry[], table: (entries: Entry[]) => string[][]) => {
    if (json) printJson(entries);
    else if (entries.length > 0) printTable(table(entries));
    else say(`There are no ${batches ? "batches" : "tasks"} yet.`);
  };
  return withClient(async (client) =>
    batches ? print(await client.batches.list(), batchTable) : print(await client.list(), taskTable),
  );
}
