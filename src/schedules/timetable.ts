// When a schedule is due: its cron line and zone, checked here, and its planned times as a wall clock shows them.
import { messageOf, UsageError } from "../base/errors.js";
import { quoted } from "../sheets/sheet.js";
import type { ScheduleSettings } from "./schedule-records.js";

const CRON_FORM = 'Give minute, hour, day, month and weekday, as "0 6 * * MON" for Mondays at six.';
const HALF_HOUR_MS = 1_800_000;
const MINUTE_MS = 60_000;
const WEEK_MS = 7 * 86_400_000;

/** The moments that match every list. Months count from 1, and weekdays from 0 for Sunday. */
type Calendar = Record<"minute" | "hour" | "dayOfMonth" | "month" | "dayOfWeek", number[]>;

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
    } else if (zone.includes("/")) return speltRight(zone, timeZone);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw new UsageError(`${quoted(zone)} is not a time zone. Give UTC, or a place such as Europe/Berlin.`);
}

/** Node knows Asia/Kolkata only by its older name, in any case of letters. Temporal minds the case. */
function speltRight(zone: string, older: string): string {
  if (/^([A-Z][^/]*\/)+[A-Z][^/]*$/.test(zone) && zone !== zone.toUpperCase()) return zone;
  const titled = zone.toLowerCase().replace(/(?<![a-z])[a-z]/g, (letter) => letter.toUpperCase());
  return titled.split("/")[0] === older.split("/")[0] ? titled : older;
}

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

/** As 2027-01-04T06:00:00+01:00. */
export function wallTime(time: number, timeZone: string): string {
  const format = offsetFormats.get(timeZone) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  offsetFormats.set(timeZone, format);
  const offset = format.format(time).split("GMT")[1] || "+00:00";
  const minutes = (Number(offset.slice(1, 3)) * 60 + Number(offset.slice(4, 6))) * (offset.startsWith("+") ? 1 : -1);
  return new Date(time + minutes * 60_000).toISOString().slice(0, 19) + offset;
}

type Times = Pick<ScheduleSettings, "cron" | "everyMs" | "timeZone">;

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

/** What the zone's clocks show at `time`, as a date whose UTC fields say so. */
export const onClock = (time: number, timeZone: string): Date => new Date(`${wallTime(time, timeZone).slice(0, 19)}Z`);

function isIn(calendars: Calendar[], clock: Date): boolean {
  return calendars.some(
    ({ minute, hour, dayOfMonth, month, dayOfWeek }) =>
      minute.includes(clock.getUTCMinutes()) &&
      hour.includes(clock.getUTCHours()) &&
      dayOfMonth.includes(clock.getUTCDate()) &&
      month.includes(clock.getUTCMonth() + 1) &&
      dayOfWeek.includes(clock.getUTCDay()),
  );
}

/** If clocks go forward at `time`, the first planned time that they jump over. */
function skippedAt(time: number, calendars: Calendar[], times: Times): Date | undefined {
  const [from, to] = [time - MINUTE_MS, time].map((at) => onClock(at, times.timeZone).getTime()) as [number, number];
  for (let lost = from + MINUTE_MS; lost < to && namesHours(times); lost += MINUTE_MS)
    if (isIn(calendars, new Date(lost))) return new Date(lost);
  return undefined;
}

/** The moments between `from` and `to` at which clocks go forward over a planned time. A run is due at each. */
export async function makeUpTimes(times: Times, from: number, to: number): Promise<number[]> {
  if (!namesHours(times)) return [];
  const calendars = await calendarsOf(times.cron ?? "");
  const offset = (at: number) => onClock(at, times.timeZone).getTime() - at;
  const found: number[] = [];
  for (let week = from - (from % MINUTE_MS); week < to; week += WEEK_MS) {
    let [before, after] = [week, week + WEEK_MS];
    if (offset(after) <= offset(before)) continue;
    while (after - before > MINUTE_MS) {
      const middle = before + Math.floor((after - before) / 2 / MINUTE_MS) * MINUTE_MS;
      if (offset(middle) > offset(before)) after = middle;
      else before = middle;
    }
    if (skippedAt(after, calendars, times)) found.push(after);
  }
  return found;
}

/**
 * The planned time that `time` stands for, or undefined if none is near. Temporal starts a run for whoever asks, with no
 * key, so its word is not taken. It may be up to an hour off in good faith, where its rules for a zone are not Node's.
 */
export async function plannedTimeFor(time: number, times: Times, createdAt: string): Promise<number | undefined> {
  if (times.cron === undefined)
    return (time - wholeSeconds(createdAt)) % (times.everyMs ?? NaN) === 0 ? time : undefined;
  const calendars = await calendarsOf(times.cron);
  const isDue = (at: number) => isIn(calendars, onClock(at, times.timeZone)) || skippedAt(at, calendars, times);
  const minutes = Array.from({ length: 61 }, (_, minute) => minute * MINUTE_MS);
  return time % MINUTE_MS === 0 ? minutes.flatMap((off) => [time - off, time + off]).find(isDue) : undefined;
}

/** An interval counts from here. */
export const wholeSeconds = (time: string): number => Math.floor(Date.parse(time) / 1000) * 1000;

/** What fills `{{plannedTime}}` and `{{plannedDate}}`. A time that the clocks jumped over keeps its date. */
export async function plannedInputs(time: number, times: Times): Promise<Record<string, string>> {
  const skipped = times.cron === undefined ? undefined : skippedAt(time, await calendarsOf(times.cron), times);
  const plannedTime = wallTime(time, times.timeZone);
  return { plannedTime, plannedDate: (skipped?.toISOString() ?? plannedTime).slice(0, 10) };
}
