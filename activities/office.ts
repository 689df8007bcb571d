import { ScheduleNotFoundError, type Client } from "@temporalio/client";
import { count } from "../src/base/text.js";
import { BatchRecords } from "../src/batches/batch-records.js";
import { RowRunner, type Round } from "../src/batches/row-runner.js";
import { RowSearch } from "../src/batches/row-search.js";
import type { TaskStartContext } from "../src/batches/task-template.js";
import { awaitTurn, type LimitedAgent, type TurnWait } from "../src/limits/turns.js";
import type { BatchTally } from "../src/loop/batches.js";
import { ScheduleRecords } from "../src/schedules/schedule-records.js";
import { ScheduledRuns, type Due } from "../src/schedules/scheduled-runs.js";
import { activity } from "./activity.js";

export type OfficeActivities = ReturnType<typeof officeActivities>;

/** The activities that mostly wait. Those of batches and schedules start tasks and watch them, and need nothing of the agent. */
export function officeActivities(office: TaskStartContext, temporal: Client, agent?: LimitedAgent) {
  const [rows, search, runs] = [new RowRunner(office), new RowSearch(office), new ScheduledRuns(office)];
  return {
    awaitTurn: activity((wait: TurnWait, { id, signal }) => awaitTurn(office.store, agent, id, wait, signal)),

    findRows: activity((wait: { name: string; run: string; waitMs: number }, { signal }) => search.tend(wait, signal)),

    tendRows: activity((round: Round, { signal }) => rows.tend(round, signal)),

    endBatch: activity(({ run, tally }: { run: string; tally: BatchTally }) =>
      new BatchRecords(office.store).writeTally(run, "ending", tally),
    ),

    admitRun: activity((due: Due) => runs.admit(due)),

    awaitTask: activity(({ id, waitMs }: { id: string; waitMs: number }, { signal }) =>
      runs.awaitEnd(id, waitMs, signal),
    ),

    pauseIfFailing: activity(async (name: string) => {
      const failures = await runs.excessFailures(name);
      if (failures === undefined) return;
      const schedule = temporal.schedule.getHandle(new ScheduleRecords(office.store).scheduleId(name));
      await schedule.pause(`Paused after ${count(failures, "failure")} in a row.`).catch((error: unknown) => {
        if (!(error instanceof ScheduleNotFoundError)) throw error;
      });
    }),
  };
}
