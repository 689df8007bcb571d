import type { TaskClient } from "../client/task-client.js";
import { messageOf, UsageError } from "../src/base/errors.js";
import { count } from "../src/base/text.js";
import { replaceFile } from "../src/system/files.js";
import { EXIT } from "./exit.js";
import type { OutFile } from "./out-file.js";
import { say } from "./output.js";

/** Writes a finished task's table for `--out`. Returns the exit status, which is a failure unless the table is whole. */
export async function writeTable(client: TaskClient, id: string, { path, format }: OutFile): Promise<number> {
  const table = await client.table(id);
  if (!table) return (say(`The task has no table, so ${path} was not written.`), EXIT.failure);
  const { writeSheet } = await import("../src/sheets/write-sheet.js");
  await replaceFile(path, Buffer.from(await writeSheet(table.columns, table.rows, format))).catch((error: unknown) => {
    throw new UsageError(`${path} cannot be written: ${messageOf(error)}`);
  });
  say(`Wrote ${count(table.rows.length, "row")} to ${path}.${table.shortfall ? " The table is incomplete." : ""}`);
  return table.shortfall ? EXIT.failure : EXIT.success;
}
