import type { CalendarSpec, ScheduleSpec } from "@temporalio/client";
import { ScheduleRecords, type ScheduleRecord } from "../src/schedules/schedule-records.js";
import { calendarsOf, makeUpTimes, onClock, wholeSeconds } from "../src/schedules/timetable.js";
import type { Services } from "./services.js";

const YEAR_MS = 365 * 86_400_000;
const YEARS_AHEAD = 30;

/** A schedule's times, as Temporal takes them. */
export async function specOf({ terms, createdAt }: ScheduleRecord): Promise<ScheduleSpec> {
  const { cron, everyMs: every = YEAR_MS, timeZone: timezone } = terms;
  if (cron === undefined) {
    const created = wholeSeconds(createdAt);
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

/** Gives Temporal the changes of the clocks that an agent's schedules lack, as when a zone's rules have changed. */
export async function planClockChanges(services: Services, agent: string): Promise<void> {
  const records = new ScheduleRecords(services.store);
  for (const record of await records.list()) {
    if (record.template.agent !== agent) continue;
    const spec = await specOf(record);
    const wanted = spec.calendars?.flatMap(({ comment }) => comment ?? []).slice(0, YEARS_AHEAD / 3) ?? [];
    if (wanted.length === 0) continue;
    const handle = (await services.temporal()).client.schedule.getHandle(records.scheduleId(record.name));
    const known = (await unlessMissing(handle.describe()))?.spec.calendars?.map(({ comment }) => comment);
    if (known && !wanted.every((time) => known.includes(time)))
      await handle.update((schedule) => ({ ...schedule, spec }));
  }
}

/** Undefined if Temporal does not know the schedule. */
export async function unlessMissing<T>(asked: Promise<T>): Promise<T | undefined> {
  return asked.catch((error: unknown) => {
    if (error instanceof Error && error.name === "ScheduleNotFoundError") return undefined;
    throw error;
  });
}
