import ms from "ms";
import type { BatchStatus } from "../client/batches/batch-status.js";
import { isVerified } from "../client/batches/result-sheet.js";
import type { TaskClient } from "../client/task-client.js";
import { count } from "../src/base/text.js";

const BAR_WIDTH = 20;

/** `attach`, `status` and `cancel` take a batch's name, where no task has that id. */
export async function namesBatch(client: TaskClient, id: string): Promise<boolean> {
  return !(await client.reader.exists(id)) && (await client.batches.records.read(id)) !== undefined;
}

const amounts = (parts: Record<string, number>) =>
  Object.entries(parts).flatMap(([words, amount]) => (amount > 0 ? [`${amount} ${words}`] : []));

export function progressOf({ rows, succeeded, failed, running, waiting, msLeft, finding }: BatchStatus): string {
  if (finding) return "Finding the rows";
  const filled = Math.floor(((succeeded + failed) / (rows || 1)) * BAR_WIDTH);
  const left = msLeft ? [`about ${ms(Math.max(1000, msLeft), { long: true })} left`] : [];
  const facts = [`${succeeded + failed}/${rows}`, ...amounts({ failed, running, waiting }), ...left];
  return `${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${facts.join(", ")}`;
}

/** How many are verified, and how many have each named outcome. It reads every result, so it waits for the batch's end. */
async function successesOf({ batches }: TaskClient, { name, endedAt }: BatchStatus): Promise<string[]> {
  if (!endedAt) return [];
  const { rows } = await batches.reader.read(await batches.runOf(name), { status: "success" });
  const own = rows.filter(({ earlierFile }) => earlierFile === undefined);
  const outcomes = own.flatMap(({ result }) => result?.outcome ?? []);
  const counted = [...new Set(outcomes)].map((name) => `${outcomes.filter((each) => each === name).length} ${name}`);
  return [...amounts({ verified: own.filter(isVerified).length }), ...counted];
}

export async function summaryOf(client: TaskClient, status: BatchStatus): Promise<string> {
  const details = await successesOf(client, status);
  const { name, state, reason, rows, succeeded, failed, running, waiting, pending, earlier } = status;
  const before = earlier
    ? ` It also keeps ${count(earlier.succeeded + earlier.failed + earlier.pending, "row")} of earlier files.`
    : "";
  const facts = [
    status.finding
      ? "it is finding its rows"
      : rows === 0
        ? "it has no rows"
        : `${succeeded} of ${count(rows, "row")} succeeded${details.length > 0 ? ` (${details.join(", ")})` : ""}`,
    ...amounts({ failed, running, waiting, "not begun": pending }),
  ];
  return `The batch ${name} is ${state}: ${facts.join(", ")}.${reason ? ` ${reason}` : ""}${before}`;
}
