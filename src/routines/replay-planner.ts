import { UsageError } from "../base/errors.js";
import { count } from "../base/text.js";
import type { Action } from "../loop/actions.js";
import type { RoutineStep } from "../loop/routine.js";
import type { CallResult } from "../loop/call-result.js";
import type { Briefing, Call } from "../loop/steps.js";
import { isOpenDoubt, type Task } from "../loop/task.js";
import type { HistoryManager, ReplayCursor, ReplyEntry } from "../transcript/history-manager.js";
import { isOpen } from "./patterns.js";
import { digestOf, type Routine, type RoutineStore } from "./routine-format.js";
import { actionOf, stepText } from "./routine-steps.js";
import { changes, conditionIn, isIncidental, stepsTaken, writes } from "./step-kinds.js";

const MAX_CALLS = 25;

const TAKE_OVER =
  "The routine stops here, and the rest is yours. What it has done and sent is done: go on from the page as it is.";

/** Either the routine's next reply, or what the model is to be told before its own. */
export interface ReplayPlan {
  cursor?: ReplayCursor;
  note?: string;
  reply?: { calls: Call[]; recorded: ReplyEntry["calls"] };
}

/** Decides before each step, from the transcript alone, whether the routine or the model takes it. */
export class ReplayPlanner {
  private readonly inputs: Record<string, string>;

  constructor(
    private readonly task: Task,
    private readonly routineStore: RoutineStore,
    private readonly history: HistoryManager,
  ) {
    this.inputs = task.template?.inputs ?? {};
  }

  async direct(briefing: Briefing): Promise<ReplayPlan> {
    const [last, after] = await this.history.sinceReply(briefing.transcript);
    if (last?.kind !== "reply") return this.begin(briefing);
    if (!last.replay || last.replay.over) return { cursor: last.replay };
    const routine = await this.history.artifacts.getJson<Routine>(last.replay.routine);
    // If a summary follows the last reply, the briefing before that summary has the results.
    const told = after?.kind === "briefing" ? after : briefing;
    const next = await this.advance(routine, last, last.replay.next, told.results);
    const isCalm = [told, briefing].every(({ steering, notes, part, writes }) => {
      return steering.length + notes.length === 0 && !part && !writes.some(isOpenDoubt);
    });
    if (next !== undefined && isCalm) return this.proceed(routine, { ...last.replay, next }, briefing);
    return { cursor: { ...last.replay, over: true }, note: TAKE_OVER };
  }

  private async begin(briefing: Briefing): Promise<ReplayPlan> {
    const { task, routineStore, history } = this;
    try {
      const routine = await routineStore.read();
      if (!routine || briefing.steering.length > 0) return {};
      if (routine.instruction !== (task.template?.instruction ?? task.instruction))
        return { note: "The routine was recorded for another instruction, so it is not replayed." };
      return this.proceed(routine, { routine: await history.artifacts.putJson(routine), next: 0 }, briefing);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return { note: `Nothing is replayed. ${error.message}` };
    }
  }

  /** The first step that the last reply has left to take. Undefined if the task has left the routine's path. */
  private async advance(
    { steps }: Routine,
    last: ReplyEntry,
    from: number,
    results: CallResult[],
  ): Promise<number | undefined> {
    if (last.replayed) return results.every(({ ok }) => ok) ? from + last.calls.length : undefined;
    const taken = await stepsTaken(last, results, this.history.artifacts);
    let next = from;
    for (const step of taken?.filter((each) => !isIncidental(each)) ?? []) {
      while (isIncidental(steps[next])) next++;
      if (!isSame(steps[next++], step)) return undefined;
    }
    return taken && next;
  }

  private proceed(routine: Routine, cursor: ReplayCursor, briefing: Briefing): ReplayPlan {
    const { inputs } = this;
    const left = routine.steps.slice(cursor.next);
    const [first] = left;
    if (!first) return this.conclude(routine, { ...cursor, over: true }, briefing);
    if (first.byModel) {
      const step = `${stepText(first, inputs)}, since ${first.byModel}`;
      return {
        cursor,
        note: `A recorded routine is doing this task. Its next step is yours: ${step}. Take just that step, and it goes on.`,
      };
    }
    const changed = Object.keys(routine.assumes).find((name) => routine.assumes[name] !== digestOf(inputs[name] ?? ""));
    const isConditional = conditionIn(routine.instruction) !== undefined;
    const isHeld = (step: RoutineStep) =>
      (changed !== undefined || isConditional) && (changes(step) || step.action.type === "dialog");
    if (isHeld(first)) {
      const limit = isConditional
        ? "cannot judge the task's conditions"
        : `knows this task only with another ${JSON.stringify(changed)}`;
      const why = `The routine ${limit}, so check what it has entered.`;
      return { cursor: { ...cursor, over: true }, note: `${why} ${TAKE_OVER}` };
    }
    // A checkpoint is saved between replies. So a reply ends at a change of page, and each write has its own reply.
    const stop = left.findIndex((step, index) => {
      const before = left[index - 1];
      return before && (step.byModel || isHeld(step) || writes(step) || writes(before) || step.page !== before.page);
    });
    const steps = left.slice(0, Math.min(stop < 0 ? Infinity : stop, MAX_CALLS));
    const calls = steps.map((step): Call => ({ action: { type: "replay", step } }));
    return {
      cursor,
      reply: { calls, recorded: steps.map((step) => asCall(stepText(step, inputs), actionOf(step, inputs))) },
    };
  }

  private conclude({ steps, assumes }: Routine, cursor: ReplayCursor, { tally }: Briefing): ReplayPlan {
    // If a routine neither changes nor downloads anything, its only product is the result, which needs the model.
    const isProven = steps.some(changes) || (tally.downloads !== undefined && Object.keys(assumes).length === 0);
    const isVague = steps.some((step) => changes(step) && step.ledTo?.messages?.some(isOpen));
    if (this.task.summary !== false || !isProven || isVague)
      return {
        cursor,
        note: "The routine has taken all of its steps. Check on the page that the task is done, and finish.",
      };
    const result = `The routine's ${count(steps.length, "step")} were replayed, and each led where it had before.`;
    const action = { type: "terminate", status: "success", result } as const;
    return { cursor, reply: { calls: [{ action }], recorded: [asCall("finish", action)] } };
  }
}

const asCall = (step: string, action: Action): ReplyEntry["calls"][number] => ({
  id: "",
  name: "routine",
  input: { step },
  action,
});

/** Whether the model has taken the routine's next step, with any value or target that it was free to choose. */
function isSame(known: RoutineStep | undefined, taken: RoutineStep): boolean {
  if (!known || known.page !== taken.page || writes(known) !== writes(taken)) return false;
  const place = ({ target }: RoutineStep) => JSON.stringify([target?.role, target?.name]);
  const what = ({ action }: RoutineStep) => JSON.stringify([action.type, action.name]);
  return what(known) === what(taken) && (!known.target || place(known) === place(taken));
}
