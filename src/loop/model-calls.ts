import { addSpend, type LoopState } from "./state.js";
import type { ModelFailure, Spend, Steps } from "./steps.js";
import { TaskFailure } from "./task-failure.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000;
/** One failure, or a wait under `SHORT_WAIT_MS`, is often a blip, and changing the model would lose its cache. */
const TRIES_BEFORE_FALLBACK = 2;
const SHORT_WAIT_MS = 10_000;
/** An unusable reply is still paid for, so it is retried only this often. */
const PAID_TRIES = 5;

export interface ModelLimits {
  /** How many models there are: the agent's own and its fallbacks. @default 1 */
  models?: number;
  /** How long the models may keep failing before the task does. @default 0 */
  modelOutageMs?: number;
  maxCostUsd?: number;
}

type Accounts = Pick<LoopState, "usage" | "costUsd" | "model" | "spentModels">;

/** Gets one answer from a model, through outages and fallbacks, and counts what every attempt has cost. */
export async function consult<Answer extends Spend>(
  ask: (model: number) => Promise<Answer | ModelFailure>,
  state: Accounts,
  limits: ModelLimits,
  steps: Pick<Steps, "pause">,
): Promise<Answer | "overflow"> {
  const { models = 1, modelOutageMs = 0 } = limits;
  /** Times count from the first attempt. */
  const readyAt = new Map<number, number>();
  const failures = new Map<number, number>();
  for (let clock = 0, paid = 0; ;) {
    checkBudget(state, limits);
    const { model } = state;
    const answer = await ask(model);
    addSpend(state, answer);
    if (!("setback" in answer)) return answer;
    const { kind, message, retryAfterMs = 0, tookMs } = answer.setback;
    if (kind === "overflow") return "overflow";
    if (kind === "spent") state.spentModels.push(model);
    const order = Array.from({ length: models }, (_, step) => (model + 1 + step) % models);
    const usable = order.filter((each) => !state.spentModels.includes(each));
    if (answer.usage.inputTokens > 0) paid++;
    if (kind === "permanent" || paid === PAID_TRIES || usable.length === 0)
      throw new TaskFailure("model_error", message);
    const tries = (failures.get(model) ?? 0) + 1;
    failures.set(model, tries);
    clock += tookMs;
    readyAt.set(model, clock + Math.max(retryAfterMs, Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS)));
    const waitFor = (each: number) => Math.max(0, (readyAt.get(each) ?? 0) - clock);
    if (kind === "spent" || tries >= TRIES_BEFORE_FALLBACK || retryAfterMs > SHORT_WAIT_MS) {
      state.model = usable.reduce((best, each) => (waitFor(each) < waitFor(best) ? each : best));
    }
    const ms = Math.ceil(waitFor(state.model));
    if (ms === 0) continue;
    if ((clock += ms) > modelOutageMs)
      throw new TaskFailure("model_error", `${message} Waiting longer would pass modelOutageMs.`);
    await steps.pause({ ms, outageMs: clock, problem: message });
  }
}

/** A call's cost is known only afterwards, so the last one may pass the limit. None follows it. */
function checkBudget({ costUsd = 0 }: Accounts, { maxCostUsd }: ModelLimits): void {
  if (maxCostUsd === undefined) return;
  if (costUsd === null)
    throw new TaskFailure("budget", "The model did not report what it used, so the cost cannot be limited.");
  if (costUsd < maxCostUsd) return;
  throw new TaskFailure(
    "budget",
    `The task has cost $${Number(costUsd.toPrecision(4))}, and its limit is $${maxCostUsd}.`,
  );
}
