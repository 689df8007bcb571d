import {
  allHandlersFinished,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { receive } from "../src/loop/directions.js";
import { TaskFailure } from "../src/loop/task-failure.js";
import { Journal } from "../src/loop/journal/journal.js";
import type { TaskSettings } from "../src/loop/leases.js";
import { sealOf } from "../src/loop/origin.js";
import { PerceptionLoop } from "../src/loop/perception-loop.js";
import { briefingOf, finishedLoopOf, initialState, type LoopState } from "../src/loop/state.js";
import type { Ending, Task, TaskResult } from "../src/loop/task.js";
import type { RecordWriteInput } from "../src/loop/journal/writes.js";
import type { TaskOptions } from "../src/config/task-options.js";
import { announce } from "./webhooks.js";
import { bookkeeping } from "./bookkeeping.js";
import { recordWriteUpdate, stepQuery } from "./definitions.js";
import { takeDirections } from "./directions.js";
import { unwrapped } from "./failures.js";
import { LeasedBrowser, type CarriedLease } from "./leased-browser.js";
import { Requests } from "./requests.js";
import { checkStart, Senders } from "./senders.js";
import { StatusPublisher } from "./status-publisher.js";
import { Takeover } from "./takeover.js";
import { stepsOf } from "./task-steps.js";

/** Well under Temporal's own limits, since a worker that takes a task over must first replay its whole run. */
const RUN_EVENTS = 1500;
const RUN_BYTES = 3 * 1024 * 1024;

/** What one run of the workflow leaves to the next. */
interface Carried {
  format: 1;
  terms: TaskSettings;
  deadline?: number;
  state: LoopState;
  lease: CarriedLease;
  /** Those of the latest messages, so that a copy of one has no effect. */
  seals?: string[];
}

/** `task` has been checked and claimed by a client. `options` come from another workflow, which can do neither. */
type Start = { task: Task; options?: undefined } | { options: TaskOptions };

export type TaskInput = (Start & { carried?: undefined }) | { carried: Carried };

/** Runs one task. Start it on `agentQueue(name)`, with the task's id as the workflow's. */
export async function perdureTask(input: TaskInput): Promise<TaskResult> {
  // A start that was copied out of a history would otherwise run the task again, under another id or from its middle.
  checkStart(
    input,
    input?.carried ? workflowInfo().continuedFromExecutionRunId !== undefined : sealOf(input) !== undefined,
  );
  const senders = new Senders(input.carried?.seals);
  senders.use(input);
  const state = input.carried?.state ?? initialState();
  const journal = new Journal(state.journal);
  setHandler(recordWriteUpdate, (application: RecordWriteInput) => journal.admit(application), {
    validator: (application: RecordWriteInput) => senders.check(application),
  });
  setHandler(stepQuery, () => state.step);
  const stopTakingDirections = takeDirections(state.directions, senders);
  const deadline = input.carried ? input.carried.deadline : deadlineOf(input.options ?? input.task);
  const publisher = new StatusPublisher();
  let browser: LeasedBrowser | undefined;
  let takeover: Takeover | undefined;
  let terms: TaskSettings | undefined;

  const outcome = await within(deadline, async (): Promise<Ending | { earlier: TaskResult } | { carried: Carried }> => {
    const begun = input.carried ? input.carried.terms : await begin(input, state);
    if ("status" in begun) return { earlier: begun };
    terms = begun;
    if (terms.unready) throw new TaskFailure("setup_error", terms.unready);
    senders.decide(terms.plainSignals === true);
    publisher.plainSignals = terms.plainSignals;
    browser = new LeasedBrowser(terms, journal, publisher, input.carried?.lease);
    const parts = {
      state,
      browser,
      publisher,
      senders,
      requests: new Requests(terms, state, browser, publisher, senders),
    };
    const steps = stepsOf(terms, parts);
    const loop = new PerceptionLoop({ ...terms, steps, state });
    takeover = new Takeover({ ...parts, steps });
    do {
      const ending = await Promise.race([loop.step(), takeover.failed]);
      if (ending) return ending;
    } while (!runIsLong());
    const lease = await browser.release("onward");
    await condition(allHandlersFinished);
    return { carried: { format: 1, terms, deadline, state, lease, seals: senders.used } };
  });

  if ("earlier" in outcome) return outcome.earlier;
  if ("carried" in outcome) return continueAsNew<typeof perdureTask>(outcome);
  return CancellationScope.nonCancellable(async () => {
    stopTakingDirections();
    takeover?.stop();
    await condition(allHandlersFinished);
    const leftOpen = (await browser?.giveUp("done")) === false;
    journal.closeEpoch();
    const learnt: string[] = [];
    if (outcome.status === "success" && terms?.learns) {
      const [notes] = await Promise.allSettled([bookkeeping.learn({ task: terms.task, ...briefingOf(state) })]);
      if (notes.status === "fulfilled") learnt.push(...notes.value);
    }
    state.notes.push(...learnt);
    const result =
      outcome.result + (leftOpen ? " (Its remote browser could not be released, and may still be open.)" : "");
    const concluded = await bookkeeping.conclude({
      ...finishedLoopOf(state, { ...outcome, result }),
      learnt,
      asks: terms?.asks,
    });
    const { status, reason, output, writes } = concluded;
    const writesInDoubt = writes.filter((write) => write.outcome === "in_doubt").length;
    const news = {
      type: "task.finished",
      result: { status, reason, result: concluded.result, output, writesInDoubt },
    } as const;
    await announce(terms?.webhooks, news, { tryHere: true });
    return concluded;
  });
}

/** Gives a result instead of terms if this id has been run before. */
async function begin(start: Start, state: LoopState): Promise<TaskSettings | TaskResult> {
  const { firstExecutionRunId: execution, parent } = workflowInfo();
  // Until the id is known to be its own, the task must not be ended, as that would give the id a result.
  const claim = (options: TaskOptions) => CancellationScope.nonCancellable(() => bookkeeping.claim(options));
  const task = start.options ? await claim(start.options) : start.task;
  if (typeof task === "string") throw ApplicationFailure.nonRetryable(task, "UsageError");
  const begun = await unwrapped(bookkeeping.begin({ task, execution }));
  if ("status" in begun) return begun;
  const { opening, ...terms } = begun;
  state.agentState = opening?.agentState ?? null;
  for (const message of opening?.messages ?? []) receive(state.directions, message);
  return { ...terms, ...(start.options && parent && { parent: parent.workflowId }) };
}

/** Runs `work`, and gives an ending in its place if the task is cancelled, runs out of time or cannot begin. */
async function within<T>(deadline: number | undefined, work: () => Promise<T>): Promise<T | Ending> {
  const task = CancellationScope.current();
  try {
    if (deadline === undefined) return await work();
    return await CancellationScope.withTimeout(Math.max(1, deadline - Date.now()), work);
  } catch (error) {
    if (error instanceof TaskFailure) return error.ending();
    if (!isCancellation(error)) throw error;
    if (task.consideredCancelled) return { status: "failure", reason: "cancelled", result: "The task was cancelled." };
    return { status: "failure", reason: "timeout", result: "The task ran out of time." };
  }
}

function deadlineOf({ timeoutMs }: Pick<Task, "timeoutMs">): number | undefined {
  return typeof timeoutMs !== "number" ? undefined : workflowInfo().startTime.getTime() + timeoutMs;
}

function runIsLong(): boolean {
  const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
  return continueAsNewSuggested || historyLength > RUN_EVENTS || historySize > RUN_BYTES;
}
