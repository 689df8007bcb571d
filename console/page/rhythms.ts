// The times of a schedule, as a person says them.
import { count } from "../../src/base/text.js";
import type { Schedule } from "../api/office-schemas.js";

export const PERIODS = { day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1000 };

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const shortly = (day: string) => day.slice(0, 3).toUpperCase();

/** The last three fields of each rhythm's cron line. */
export const RHYTHMS: Record<string, string> = {
  "Every day": "* * *",
  "Monday to Friday": "* * MON-FRI",
  ...Object.fromEntries(DAYS.map((day) => [`Every ${day}`, `* * ${shortly(day)}`])),
  "On the first of the month": "1 * *",
};

export const OVERLAP_WORDS: Record<Schedule["overlap"], string> = {
  skip: "Skip the next time",
  queue: "Run the next time afterwards",
  allow: "Run both at once",
};

/** Undefined for a cron line that is none of the rhythms. */
export function rhythmOf(cron = ""): { rhythm: string; time: string } | undefined {
  const [, minute = "", hour = "", days, weekdays = ""] = /^(\d+)\s+(\d+)\s+(\S+\s+\S+)\s+(\S+)$/.exec(cron) ?? [];
  const named = weekdays.toUpperCase().replace(/\d/g, (day) => shortly(DAYS[(Number(day) + 6) % 7] ?? ""));
  const [rhythm] = Object.entries(RHYTHMS).find(([, fields]) => fields === `${days} ${named}`) ?? [];
  return rhythm === undefined ? undefined : { rhythm, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
}

export function lengthWords(ms: number): string {
  const [unit = "second", size = 1000] = Object.entries(PERIODS).find(([, size]) => ms % size === 0) ?? [];
  return count(ms / size, unit);
}

export function timesWords({ cron, everyMs }: Schedule): string | undefined {
  if (everyMs !== undefined) return `Every ${lengthWords(everyMs)}`;
  const known = rhythmOf(cron);
  return known && `${known.rhythm} at ${known.time}`;
}
