import { sizeOf } from "../../src/base/text.js";
import { isOpenDoubt, type FailureReason } from "../../src/loop/task.js";
import type { Status, Step } from "../api/schemas.js";

type Tone = "good" | "bad" | "warn" | "info" | "plain";
export type BadgeWords = [words: string, tone: Tone];

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** A character that turns the direction of text could make an amount or an account read as another. */
export const honest = (text: string): string => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

export function fromNow(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  if (!unit || !size) return seconds > 5 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit);
}

/** An agent that a command made for itself has a name that means nothing to a person. */
export const agentWords = (name: string): string =>
  name
    .replace(/^(run|agent)-[\da-f-]{36}$/, "one task's own")
    .replace(/^(batch|schedule)-[\da-f]{32}$/, "one $1's own");

export const hostOf = (url: string): string => /^https?:\/\/([^/?#]+)/.exec(url)?.[1] ?? url;
export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
export const number = (amount: number): string => amount.toLocaleString("en");
export const rowsWords = (amount: number): string => `${number(amount)} ${amount === 1 ? "row" : "rows"}`;
export const fileWords = ({ name, bytes }: { name: string; bytes: number }): string =>
  `${honest(name)} (${sizeOf(bytes)})`;

const FAILED: BadgeWords = ["Failed", "bad"];
const FAILURES: Record<FailureReason, BadgeWords> = {
  gave_up: ["Gave up", "bad"],
  stuck: ["Stuck", "bad"],
  cancelled: ["Cancelled", "plain"],
  timeout: ["Out of time", "bad"],
  budget: ["Over budget", "bad"],
  in_doubt: ["Stopped in doubt", "bad"],
  refused: ["Refused by the site", "bad"],
  model_error: FAILED,
  browser_error: FAILED,
  store_error: FAILED,
  struck_out: ["Struck out", "plain"],
  setup_error: ["Could not begin", "bad"],
};

export const VERIFIED: BadgeWords = ["Verified", "good"];

const STATES: Record<Status["state"], BadgeWords> = {
  queued: ["Queued", "plain"],
  running: ["Running", "info"],
  waiting: ["Waiting", "warn"],
  paused: ["Paused", "plain"],
  finished: ["Finished", "plain"],
};

export function stateOf({ state, paused, result }: Pick<Status, "state" | "paused" | "result">): BadgeWords {
  if (!result) return paused && state === "waiting" ? ["Waiting, paused", "warn"] : STATES[state];
  if (result.status === "success") return result.outcome ? [result.outcome, "info"] : ["Done", "good"];
  if (result.writes.some(isOpenDoubt) && result.reason !== "in_doubt") return ["Failed in doubt", "bad"];
  if (result.status === "maxSteps") return ["Out of steps", "bad"];
  if (result.reason === "gave_up" && result.approvals?.at(-1)?.decision === "reject") return ["Rejected", "bad"];
  return (result.reason && FAILURES[result.reason]) ?? FAILED;
}

export function outcomeOf({ outcome, status, refused, receipt }: Step["writes"][number]): BadgeWords {
  if (receipt) return ["Has a receipt", "good"];
  if (refused) return [status === null ? "Refused" : `Refused, ${status}`, "warn"];
  if (outcome === "answered")
    return [status === null ? "Answered" : `Answered ${status}`, (status ?? 0) >= 400 ? "warn" : "good"];
  if (outcome === "in_doubt") return ["In doubt", "bad"];
  return outcome === "blocked" ? ["Not sent", "plain"] : ["Sent", "info"];
}
