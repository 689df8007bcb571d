// When a schedule is due: its cron line and zone, checked here, and its planned times as a wall clock shows them.
import { messageOf, UsageError } from "../loop/errors.js";
import { quoted } from "../sheets/sheet.js";

const CRON_FORM = 'Give minute, hour, day, month and weekday, as "0 6 * * MON" for Mondays at six.';
const HALF_HOUR_MS = 1_800_000;
const DAY_MS = 86_400_000;

/** The moments that match every list. Months count from 1, and weekdays from 0 for Sunday. */
export type Calendar = Record<"minute" | "hour" | "dayOfMonth" | "month" | "dayOfWeek", number[]>;

/**
 * Temporal reads cron lines too, but where both a day and a weekday are given it wants both, and cron wants either.
 * @throws UsageError
 */
export async function calendarsOf(cron: string): Promise<Calendar[]> {
  const refusal = (why: string) => new UsageError(`${quoted(cron)} is not a cron line: ${why}. ${CRON_FORM}`);
  const parts = cron.trim().split(/\s+/);
  if (parts.length !== 5 && !/^@(yearly|annually|monthly|weekly|daily|hourly)$/.test(cron.trim()))
    throw refusal(`it has ${parts.length} field${parts.length === 1 ? "" : "s"}, not 5`);
  if (parts.length === 5 && /[^\d\s*,/-]/.test(cron.replace(/\b[a-z]{3}\b/gi, "")))
    throw refusal("it may have only numbers, names of three letters, and * , - /");
  const { CronExpressionParser } = await import("cron-parser");
  try {
    const parsed = CronExpressionParser.parse(cron.trim());
    parsed.next();
    const valuesOf = (field: keyof Calendar) => parsed.fields[field].values.map(Number);
    const calendar: Calendar = {
      ...{ minute: valuesOf("minute"), hour: valuesOf("hour"), dayOfMonth: valuesOf("dayOfMonth") },
      ...{ month: valuesOf("month"), dayOfWeek: [...new Set(valuesOf("dayOfWeek").map((day) => day % 7))] },
    };
    if ([parts[2], parts[4]].some((part = "*") => part.startsWith("*"))) return [calendar];
    return [
      { ...calendar, dayOfWeek: [...Array(7).keys()] },
      { ...calendar, dayOfMonth: Array.from({ length: 31 }, (_, day) => day + 1) },
    ];
  } catch (error) {
    throw refusal(messageOf(error).replace(/^Constraint error, /, ""));
  }
}

export const localZone = (): string => new Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Abbreviations are refused, since IST and BST each mean several places. @throws UsageError */
export function checkZone(zone: string): string {
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions();
    if (timeZone === "UTC" || timeZone.toLowerCase() === zone.toLowerCase()) {
      if (/^[a-z]+\/|^UTC$/i.test(timeZone)) return timeZone;
    } else if (zone.includes("/")) return zone;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw new UsageError(`${quoted(zone)} is not a time zone. Give UTC, or a place such as Europe/Berlin.`);
}

/** As 2027-01-04T06:00:00+01:00. */
export function wallTime(time: number, timeZone: string): string {
  const offset =
    new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(time).split("GMT")[1] || "+00:00";
  const minutes = (Number(offset.slice(1, 3)) * 60 + Number(offset.slice(4, 6))) * (offset.startsWith("+") ? 1 : -1);
  return new Date(time + minutes * 60_000).toISOString().slice(0, 19) + offset;
}

interface Times {
  cron?: string;
  timeZone: string;
}

/** An hourly line or an interval means time as it passes, whatever the clocks do. */
const namesHours = ({ cron }: Times) => cron !== undefined && !/^@hourly|^\S+\s+\*\s/.test(cron);

/**
 * When clocks go back, 02:30 comes twice. Given the second, this returns the first. Temporal plans the first, the
 * second or both, depending on the zone and the line.
 */
export function earlierTwin(time: number, times: Times): number | undefined {
  if (!namesHours(times)) return undefined;
  const shown = (at: number) => wallTime(at, times.timeZone).slice(0, 19);
  return [1, 2, 4].map((halves) => time - halves * HALF_HOUR_MS).find((at) => shown(at) === shown(time));
}

/** The first planned time in the year from `now` that clocks jump over, as 2027-03-28 02:30. */
export async function timeJumpedOver(times: Times, now: number): Promise<string | undefined> {
  if (!namesHours(times)) return undefined;
  const calendars = await calendarsOf(times.cron ?? "");
  const onClock = (at: number) => Date.parse(`${wallTime(at, times.timeZone).slice(0, 19)}Z`);
  const jumps = (at: number, span: number) => onClock(at + span) - onClock(at) > span;
  const days = Array.from({ length: 366 }, (_, day) => now - (now % DAY_MS) + day * DAY_MS);
  const day = days.find((at) => jumps(at, DAY_MS));
  if (day === undefined) return undefined;
  let before = day;
  while (!jumps(before, HALF_HOUR_MS)) before += HALF_HOUR_MS;
  for (let lost = onClock(before) + HALF_HOUR_MS; lost < onClock(before + HALF_HOUR_MS); lost += 60_000) {
    const date = new Date(lost);
    const isPlanned = ({ minute, hour, dayOfMonth, month, dayOfWeek }: Calendar) =>
      minute.includes(date.getUTCMinutes()) &&
      hour.includes(date.getUTCHours()) &&
      dayOfMonth.includes(date.getUTCDate()) &&
      month.includes(date.getUTCMonth() + 1) &&
      dayOfWeek.includes(date.getUTCDay());
    if (calendars.some(isPlanned)) return date.toISOString().slice(0, 16).replace("T", " ");
  }
  return undefined;
}

/** What fills `{{plannedTime}}` and `{{plannedDate}}`. */
export function plannedInputs(time: number, timeZone: string): Record<string, string> {
  const plannedTime = wallTime(time, timeZone);
  return { plannedTime, plannedDate: plannedTime.slice(0, 10) };
}
