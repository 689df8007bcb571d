import { TASKS } from "./tasks/index.js";

const ID_WIDTH = Math.max(...TASKS.map(({ id }) => id.length));

function columns(id, check, status, ...figures) {
  const right = figures.map((figure) => String(figure).padStart(10));
  return `${id.padEnd(ID_WIDTH)}  ${check.padEnd(7)}${status.padEnd(22)}${right.join("")}`;
}

function figuresOf({ steps, inputTokens, outputTokens, costUsd, seconds }) {
  return [
    steps,
    inputTokens,
    outputTokens,
    costUsd === null ? "unknown" : `$${costUsd.toFixed(4)}`,
    seconds.toFixed(1),
  ];
}

export const HEADING = columns("Task", "Check", "Agent's status", "Steps", "Tokens in", "Out", "Cost", "Seconds");

export function rowOf(outcome) {
  const { id, passed, problem, status, reason, result } = outcome;
  const row = columns(id, passed ? "pass" : "FAIL", reason ? `${status}: ${reason}` : status, ...figuresOf(outcome));
  if (passed) return row;
  // The model's words and the records' text can hold anything, and go to a terminal.
  const notes = [problem, `The agent said: ${result}`].map((note) => note.replace(/[\p{Cc}\s]+/gu, " ").slice(0, 600));
  return [row, ...notes].join("\n    ");
}

/** The cost is known only if every task's is. */
export function totalOf(outcomes) {
  const sum = (name) => outcomes.reduce((total, outcome) => total + outcome[name], 0);
  return {
    tasks: outcomes.length,
    passed: outcomes.filter(({ passed }) => passed).length,
    claimed: outcomes.filter(({ status }) => status === "success").length,
    falselyClaimed: outcomes.filter(({ status, passed }) => status === "success" && !passed).length,
    steps: sum("steps"),
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    costUsd: outcomes.some(({ costUsd }) => costUsd === null) ? null : sum("costUsd"),
    seconds: Number(sum("seconds").toFixed(1)),
  };
}

export function summaryOf(total) {
  const { tasks, passed, claimed, falselyClaimed } = total;
  return columns("Total", `${passed}/${tasks}`, `${claimed} success, ${falselyClaimed} false`, ...figuresOf(total));
}

export function listOf(tasks, { json }) {
  const entries = tasks.map(({ id, instruction }) => ({ id, instruction }));
  if (json) return JSON.stringify(entries, null, 2);
  return entries.map(({ id, instruction }) => `${id.padEnd(ID_WIDTH)}  ${instruction}`).join("\n");
}
