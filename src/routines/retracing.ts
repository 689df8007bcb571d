// Takes out of a recording the steps that the model took twice.
import { isDeepStrictEqual } from "node:util";
import type { RoutineStep } from "../loop/routine.js";
import { changes, isIncidental } from "./step-kinds.js";

const gist = (step: RoutineStep | undefined) => [step?.page, step?.action, step?.target, step?.wasChecked];
const isSame = (one: RoutineStep, other: RoutineStep | undefined) => isDeepStrictEqual(gist(one), gist(other));

/** Whether the step repeats an earlier one. For a field, only its latest value counts. */
function isRetraced(step: RoutineStep, steps: RoutineStep[]): boolean {
  const isLike = ({ action, target }: RoutineStep) =>
    action.type === step.action.type && isDeepStrictEqual(target, step.target);
  const holdsValue = step.action.type === "type" || step.wasChecked !== undefined;
  return (
    isIncidental(step) || (holdsValue ? isSame(step, steps.findLast(isLike)) : steps.some((old) => isSame(step, old)))
  );
}

/**
 * Joins the steps of a task that gave its browser back at each approval. In the new browser, the model takes steps again
 * to get to the one that was approved, and those are left out. Undefined if it did anything new on that way, or wrote again.
 * @param stretches the steps in each browser
 */
export function joined([first = [], ...later]: RoutineStep[][]): RoutineStep[] | undefined {
  const steps = [...first];
  for (const stretch of later) {
    const from = stretch.findIndex((step) => changes(step) || !isRetraced(step, steps));
    const approved = stretch[from];
    if (!approved || !changes(approved) || steps.some((old) => isSame(approved, old))) return undefined;
    steps.push(...stretch.slice(from));
  }
  return steps;
}

/**
 * A model that takes over may fill the form again, and the routine would grow with each run. One field can reset
 * another, so the last two entries of the same value are kept, and only those before them are left out.
 */
export function withoutRefills(steps: RoutineStep[]): RoutineStep[] {
  let fills: RoutineStep[] = [];
  const isNeeded = (step: RoutineStep) => {
    if (step.action.type !== "type" || step.atFocus || !step.target || changes(step)) fills = [];
    const later = fills.filter(({ target }) => isDeepStrictEqual(target, step.target));
    fills.push(step);
    return later.length < 2 || !later.every((other) => isSame(step, other));
  };
  return steps.toReversed().filter(isNeeded).reverse();
}
