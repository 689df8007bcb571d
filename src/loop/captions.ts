import type { Action } from "./actions.js";

/** A text that fits this holds none of a task's content, so it is left unencrypted for Temporal's UI. */
export const CAPTION =
  /^(Step \d+: [A-Za-z ,]{1,150}|Browser \d+|Look for a receipt|A task of the agent [\w.-]{1,100})$/;

export const captions = {
  task: (agent: string) => `A task of the agent ${agent}`,
  browser: (epoch: number) => `Browser ${epoch}`,
  decide: (stepsDone: number) => `Step ${stepsDone + 1}: decide`,
  look: (step: number) => `Step ${step}: look at the page`,
  demand: "Keep the browser until its slot is wanted",
  tokens: "Find the tokens of the page that waits",
  receipts: "Look for a receipt",
  act: (step: number, actions: readonly Action[]) =>
    `Step ${step}: ${[...new Set(actions.map(({ type }) => type))].slice(0, 8).join(", ") || "go on after an answer"}`,
};
