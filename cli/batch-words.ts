import ms from "ms";
import type { BatchStatus } from "../client/batches/batch-status.js";
import type { TaskClient } from "../client/task-client.js";
import { count } from "../src/base/text.js";

const BAR_WIDTH = 20;

/** `attach`, `status` and `cancel` take a batch's name, where no task has that id. */
export async function namesBatch(client: TaskClient, id: string): Promise<boolean> {
  return !(await client.reader.exists(id)) && (await client.batches.records.read(id)) !== undefined;
}

const amounts = (parts: Record<string, number>) =>
  Object.entries(parts).flatMap(([words, amount]) => (amount > 0 ? [`${amount} ${words}`] : []));

export function progressOf({ rows, succeeded, failed, running, waiting, msLeft }: BatchStatus): string {
  const filled = Math.floor(((succeeded + failed) / rows) * BAR_WIDTH);
  const left = msLeft ? [`about ${ms(Math.max(1000, msLeft), { long: true })} left`] : [];
  const facts = [`${succeeded + failed}/${rows}`, ...amounts({ failed, running, waiting }), ...left];
  return `${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${facts.join(", ")}`;
}

/** It reads every row's result, so it is counted only for a batch that has ended. */
async function verifiedRows({ batches }: TaskClient, { name, endedAt }: BatchStatus): Promise<number> {
  if (!endedAt) return 0;
  const { rows } = await batches.reader.read(await batches.runOf(name), { status: "success" });
  return rows.filter(({ result, earlierFile }) => result?.verified && earlierFile === undefined).length;
}

export async function summaryOf(client: TaskClient, status: BatchStatus): Promise<string> {
  const verified = await verifiedRows(client, status);
  const { name, state, reason, rows, succeeded, failed, running, waiting, pending, earlier } = status;
  const before = earlier
    ? ` It also keeps ${count(earlier.succeeded + earlier.failed + earlier.pending, "row")} of earlier files.`
    : "";
  const facts = [
    `${succeeded} of ${count(rows, "row")} succeeded${verified > 0 ? ` (${verified} verified)` : ""}`,
    ...amounts({ failed, running, waiting, "not begun": pending }),
  ];
  return `The batch ${name} is ${state}: ${facts.join(", ")}.${reason ? ` ${reason}` : ""}${before}`;
}
