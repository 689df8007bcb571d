// What a scheduled task is told of the runs before it.
import { asPageContent, clip } from "../base/text.js";
import type { Task, TaskResult } from "../loop/task.js";
import type { TaskRecords } from "../store/task-records.js";
import type { Run, ScheduleRecord } from "./schedule-records.js";
import type { ScheduledBatches } from "./scheduled-batches.js";
import { wallTime } from "./timetable.js";

const MAX_TOLD = 4000;

type Told = Pick<TaskResult, "status" | "result" | "output" | "outcome">;

/** @param earlier newest first */
export async function lastRunOf(
  { terms, createdAt }: ScheduleRecord,
  earlier: Run[],
  records: TaskRecords,
  batches: ScheduledBatches,
): Promise<Task["lastRun"]> {
  let text: string | undefined;
  for (const { id, plannedAt } of earlier.filter((run) => run.plannedAt >= Date.parse(createdAt) - 1000)) {
    const plan = await batches.planOf(id);
    const verdict = plan && (await batches.verdictOn(plan));
    const own = (await records.readConclusion(plan?.foundBy ?? id))?.result;
    const told = verdict
      ? verdict.endedAt !== undefined && { status: verdict.status, result: verdict.result ?? "" }
      : own;
    if (told) text ??= wordsFor(told, wallTime(plannedAt, terms.timeZone));
    // A search whose rows were not taken may have saved that it is past them.
    const keepsState = own && (own.steps > 0 || own.agentState !== null) && !plan?.refusal && !plan?.search;
    if (text !== undefined && keepsState) return { text, state: own.agentState };
  }
  return text === undefined ? undefined : { text, state: null };
}

/** A result may quote a page, so it is marked as data. */
function wordsFor(
  { status, outcome, result, output }: Omit<Told, "status"> & { status: string },
  time: string,
): string {
  const said = [
    clip(result, MAX_TOLD),
    ...(output === undefined ? [] : [`Output: ${clip(JSON.stringify(output), MAX_TOLD)}`]),
  ];
  return (
    `This task runs on a schedule. What you save with write_state is kept for the next run. The last run was due at ${time}, ` +
    `and its status is ${outcome ?? status}. This run is new work. That run's result:\n${asPageContent(said.join("\n"))}`
  );
}
