// What a model did twice, and a routine should do once.
import { isDeepStrictEqual } from "node:util";
import type { RoutineStep } from "../../loop/routine.js";
import { changes, isIncidental } from "./traces.js";

const isSame = (one: RoutineStep, other: RoutineStep | undefined) =>
  isDeepStrictEqual([one.page, one.action, one.target], [other?.page, other?.action, other?.target]);

/**
 * Joins the steps of a task that gave its browser back at each approval. In the new browser, the model takes steps again
 * to get to the one that was approved, and those are left out. Undefined if it did anything new on that way.
 * @param stretches the steps in each browser
 */
export function joined([first = [], ...later]: RoutineStep[][]): RoutineStep[] | undefined {
  const steps = [...first];
  for (const stretch of later) {
    const isRetraced = (step: RoutineStep) => isIncidental(step) || steps.some((old) => isSame(step, old));
    const from = stretch.findIndex((step) => changes(step) || !isRetraced(step));
    const approved = stretch[from];
    if (!approved || !changes(approved) || isSame(approved, steps.at(-1))) return undefined;
    steps.push(...stretch.slice(from));
  }
  return steps;
}

/**
 * A model that takes over may fill the form again, and the routine would grow with each run. One field can reset
 * another, so a second entry of the same value may be needed, and only a third is left out.
 */
export function withoutRefills(steps: RoutineStep[]): RoutineStep[] {
  let fills: RoutineStep[] = [];
  return steps.filter((step) => {
    if (step.action.type !== "type" || step.atFocus || !step.target || changes(step)) fills = [];
    const before = fills.filter((old) => isDeepStrictEqual(old.target, step.target));
    fills.push(step);
    return before.length < 2 || !before.every((old) => isSame(step, old));
  });
}
