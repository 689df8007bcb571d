import { continueAsNew, workflowInfo } from "@temporalio/workflow";
import type { Due } from "../src/schedules/scheduled-runs.js";
import { historyIsLong } from "./history-limits.js";
import { office, WATCH_MS } from "./office.js";
import { checkStart } from "./senders.js";

/** The clocks of a cluster's servers differ a little. */
const EARLY_MS = 60_000;

export interface ScheduledRunInput {
  format: 1;
  name: string;
  /** Which change of the schedule Temporal has. */
  updatedAt?: string;
  /** Absent when Temporal starts it, which says in a search attribute what time it stands for. */
  due?: Omit<Due, "name">;
}

/** One planned time of a schedule. It lasts as long as its task, and Temporal holds the next one back until then. */
export async function perdureScheduledRun(input: ScheduledRunInput): Promise<void> {
  checkStart(input);
  const { name, due = { plannedAt: plannedTime() } } = input;
  // Temporal's own backfill needs no key, and could ask for next year's runs today.
  if (!input.due && due.plannedAt > Date.now() + EARLY_MS) return;
  for (;;) {
    if (historyIsLong()) return continueAsNew<typeof perdureScheduledRun>({ ...input, due });
    const { id, after } = await office().admitRun({ name, ...due });
    const awaited = id ?? after;
    if (awaited === undefined) return;
    const ended = await office().awaitTask({ id: awaited, waitMs: WATCH_MS });
    if (ended && id !== undefined) return office().pauseIfFailing(name);
  }
}

function plannedTime(): number {
  const { typedSearchAttributes, startTime } = workflowInfo();
  return (typedSearchAttributes.get({ name: "TemporalScheduledStartTime", type: "DATETIME" }) ?? startTime).getTime();
}
