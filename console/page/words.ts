import { sizeOf } from "../../src/base/text.js";
import type { Status, Step } from "../api/schemas.js";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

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

const FAILURES: Record<string, string> = {
  gave_up: "Gave up",
  stuck: "Stuck",
  timeout: "Out of time",
  budget: "Over budget",
  in_doubt: "Stopped in doubt",
  setup_error: "Could not begin",
};

export function stateOf({ state, result }: Pick<Status, "state" | "result">): [words: string, tone: Tone] {
  if (result?.status === "success") return ["Done", "good"];
  if (result?.reason === "cancelled") return ["Cancelled", "plain"];
  if (result?.reason === "gave_up" && result.approvals?.at(-1)?.decision === "reject") return ["Rejected", "bad"];
  if (result)
    return [result.status === "maxSteps" ? "Out of steps" : (FAILURES[result.reason ?? ""] ?? "Failed"), "bad"];
  const states = {
    queued: ["Queued", "plain"],
    running: ["Running", "info"],
    waiting: ["Waiting", "warn"],
    paused: ["Paused", "plain"],
    finished: ["Finished", "plain"],
  };
  return states[state] as [string, Tone];
}

export function outcomeOf({ outcome, status }: Step["writes"][number]): [words: string, tone: Tone] {
  if (outcome === "answered")
    return [status === null ? "Answered" : `Answered ${status}`, (status ?? 0) >= 400 ? "warn" : "good"];
  return outcome === "in_doubt"
    ? ["In doubt", "bad"]
    : outcome === "blocked"
      ? ["Not sent", "plain"]
      : ["Sent", "info"];
}
