import type { CalendarSpec, ScheduleDescription, ScheduleSpec } from "@temporalio/client";
import { ScheduleRecords, timesSince, type ScheduleRecord } from "../src/schedules/schedule-records.js";
import { calendarsOf, makeUpTimes, onClock, wholeSeconds } from "../src/schedules/timetable.js";
import type { ScheduledRunInput } from "../workflows/scheduled-run.js";
import type { Services } from "./services.js";

const YEAR_MS = 365 * 86_400_000;
const YEARS_AHEAD = 30;
/** Temporal drops a planned time that is later than this. It hands over the others, so we can record them as missed. */
const LEAST_HANDED_OVER_MS = 3_600_000;

/** A schedule's times, as Temporal takes them. */
export async function specOf(record: ScheduleRecord): Promise<ScheduleSpec> {
  const { terms } = record;
  const { cron, everyMs: every = YEAR_MS, timeZone: timezone } = terms;
  if (cron === undefined) {
    const created = wholeSeconds(timesSince(record));
    return { intervals: [{ every, offset: created % every }], startAt: new Date(created + every) };
  }
  const { MONTHS, DAYS_OF_WEEK } = await import("@temporalio/client");
  const calendars = (await calendarsOf(cron)).map(({ month, dayOfWeek, ...rest }) => ({
    ...rest,
    month: MONTHS.filter((_, index) => month.includes(index + 1)),
    dayOfWeek: DAYS_OF_WEEK.filter((_, index) => dayOfWeek.includes(index)),
  }));
  // Temporal leaves out a time that the clocks jump over, so each such change is planned by its date.
  const makeUps = (await makeUpTimes(terms, Date.now(), Date.now() + YEARS_AHEAD * YEAR_MS)).map(
    (time): CalendarSpec => {
      const clock = onClock(time, timezone);
      const date = { year: clock.getUTCFullYear(), month: MONTHS[clock.getUTCMonth()], dayOfMonth: clock.getUTCDate() };
      return {
        ...date,
        hour: clock.getUTCHours(),
        minute: clock.getUTCMinutes(),
        comment: new Date(time).toISOString(),
      };
    },
  );
  return { calendars: [...calendars, ...makeUps], timezone };
}

export async function startOf({ name, template, updatedAt }: ScheduleRecord, due?: ScheduledRunInput["due"]) {
  const [{ agentQueue }, { SCHEDULED_RUN_WORKFLOW }] = await Promise.all([
    import("../workflows/definitions.js"),
    import("../workflows/office.js"),
  ]);
  const input: ScheduledRunInput = { format: 1, name, updatedAt, due };
  return { workflowType: SCHEDULED_RUN_WORKFLOW, taskQueue: agentQueue(template.agent), args: [input] };
}

/** All that Temporal is told of a schedule, but for whether it is paused. */
export async function definitionOf(record: ScheduleRecord, scheduleId: string) {
  const { overlap, catchUpMs } = record.terms;
  return {
    spec: await specOf(record),
    action: { type: "startWorkflow", workflowId: scheduleId, ...(await startOf(record)) },
    policies: {
      overlap: overlap === "allow" ? "ALLOW_ALL" : "BUFFER_ALL",
      catchupWindow: Math.max(catchUpMs * 2, LEAST_HANDED_OVER_MS),
    },
  } as const;
}

/** Whether a change has reached the store and not Temporal. */
export function lacksChange({ action }: ScheduleDescription, { updatedAt }: ScheduleRecord): boolean {
  return (action.args?.[0] as ScheduledRunInput | undefined)?.updatedAt !== updatedAt;
}

/** Gives Temporal what it lacks of a schedule that it knows: a change of the settings, or of a zone's rules. */
export async function bringUpToDate(services: Services, record: ScheduleRecord): Promise<void> {
  const scheduleId = new ScheduleRecords(services.store).scheduleId(record.name);
  const handle = (await services.temporal()).client.schedule.getHandle(scheduleId);
  const [described, definition] = await Promise.all([
    unlessMissing(handle.describe()),
    definitionOf(record, scheduleId),
  ]);
  const wanted = definition.spec.calendars?.flatMap(({ comment }) => comment ?? []).slice(0, YEARS_AHEAD / 3) ?? [];
  const known = described?.spec.calendars?.map(({ comment }) => comment) ?? [];
  if (described && (lacksChange(described, record) || !wanted.every((time) => known.includes(time))))
    await handle.update((schedule) => ({ ...schedule, ...definition }));
}

export async function updateSchedulesOf(services: Services, agent: string): Promise<void> {
  for (const record of await new ScheduleRecords(services.store).list())
    if (record.template.agent === agent) await bringUpToDate(services, record);
}

/** Undefined if Temporal does not know the schedule. */
export async function unlessMissing<T>(asked: Promise<T>): Promise<T | undefined> {
  return asked.catch((error: unknown) => {
    if (error instanceof Error && error.name === "ScheduleNotFoundError") return undefined;
    throw error;
  });
}
