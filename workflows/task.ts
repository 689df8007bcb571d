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
import type { WorkflowOptions } from "../src/config/workflow-tasks.js";
import { receive } from "../src/loop/directions.js";
import { Journal } from "../src/loop/journal/journal.js";
import type { RecordWriteInput } from "../src/loop/journal/writes.js";
import type { TaskSettings } from "../src/loop/leases.js";
import { finishTask, interrupted, runToEnding } from "../src/loop/life-cycle.js";
import { sealOf } from "../src/loop/origin.js";
import { PerceptionLoop } from "../src/loop/perception-loop.js";
import { initialState, type LoopState } from "../src/loop/state.js";
import { TaskFailure } from "../src/loop/task-failure.js";
import type { Ending, Task, TaskResult } from "../src/loop/task.js";
import { bookkeeping } from "./bookkeeping.js";
import { recordWriteUpdate, stepQuery } from "./definitions.js";
import { takeDirections } from "./directions.js";
import { unwrapped } from "./failures.js";
import { Heir } from "./heir.js";
import { historyIsLong } from "./history-limits.js";
import { checkVersion, takeInheritance } from "./inheritance.js";
import { LeasedBrowser, type CarriedLease } from "./leased-browser.js";
import { LOOP_VERSION } from "./loop-version.js";
import { admitBesideOld } from "./old-writes.js";
import { Requests } from "./requests.js";
import { checkKey, checkStart, Senders } from "./senders.js";
import { StatusPublisher } from "./status-publisher.js";
import { Takeover } from "./takeover.js";
import { stepsOf } from "./task-steps.js";
import { announce, finishedEvent } from "./webhooks.js";

/** Well under Temporal's own limits, since a worker that takes a task over must first replay its whole run. */
const RUN_LIMITS = { events: 1500, bytes: 3 * 1024 * 1024 };

/** What one run of the workflow leaves to the next. */
interface Carried {
  /** The version of the loop that left it. */
  format: number;
  terms: TaskSettings;
  deadline?: number;
  state: LoopState;
  lease: CarriedLease;
  /** The seals of the latest messages, so that a copy of a message has no effect. */
  seals?: string[];
}

/** `task` has been checked and claimed by a client. `options` come from another workflow, which cannot check or claim. */
type Start = { task: Task; options?: undefined } | { options: WorkflowOptions };

export type TaskInput = (Start & { carried?: undefined }) | { carried: Carried };

/** Runs one task. Start it on `agentQueue(name)`, with the task's id as the workflow's. */
export async function perdureTask(input: TaskInput): Promise<TaskResult> {
  checkKey(input);
  checkVersion();
  let state = initialState();
  setHandler(stepQuery, () => state.step);
  // A start that was copied out of a history would otherwise run the task again, under another id or from its middle.
  const isContinued = workflowInfo().continuedFromExecutionRunId !== undefined;
  const checkInput = () => checkStart(input, input?.carried ? isContinued : sealOf(input) !== undefined);
  const { inheritance, signals } = await takeInheritance(input?.carried, checkInput);
  const earlier = inheritance ? { ...inheritance, lease: { epoch: inheritance.epoch } } : input.carried;
  state = earlier?.state ?? state;
  const senders = new Senders(earlier?.seals);
  senders.use(input);
  const journal = new Journal(state.journal);
  setHandler(recordWriteUpdate, (given) => admitBesideOld(state.journal, given), {
    validator: (given: RecordWriteInput) => (senders.check(given), checkWrites(given)),
  });
  const heir = inheritance && new Heir(inheritance, senders);
  const publisher = heir?.publisher ?? new StatusPublisher();
  publisher.directions = state.directions;
  const stopTakingDirections = takeDirections(state.directions, senders, () => publisher.refresh());
  senders.deliver(signals);
  const deadline = input.carried ? input.carried.deadline : deadlineOf(input.options ?? input.task);
  let browser: LeasedBrowser | undefined;
  let takeover: Takeover | undefined;
  let settings: TaskSettings | undefined;

  const outcome = await within(deadline, async (): Promise<Ending | { earlier: TaskResult } | { carried: Carried }> => {
    const begun = earlier?.terms ?? (input.carried ? input.carried.terms : await begin(input, state));
    if ("status" in begun) return { earlier: begun };
    settings = begun;
    if (settings.unready) throw new TaskFailure("setup_error", settings.unready);
    if (settings.struckOut) throw new TaskFailure("struck_out", settings.struckOut);
    senders.decide(settings.plainSignals === true);
    publisher.plainSignals = settings.plainSignals;
    browser = new LeasedBrowser(settings, journal, publisher, earlier?.lease);
    const requests = new Requests(settings, state, browser, publisher, senders);
    const parts = { state, browser, publisher, senders, requests };
    const steps = stepsOf(settings, parts);
    const loop = new PerceptionLoop({ ...settings, steps, state });
    takeover = new Takeover({ ...parts, steps });
    const inheritedEnding = heir && (await Promise.race([heir.finishStep(settings, steps, browser), takeover.failed]));
    if (inheritedEnding) return inheritedEnding;
    do {
      const ending = await Promise.race([loop.step(), takeover.failed]);
      if (ending) return ending;
    } while (!historyIsLong(RUN_LIMITS));
    const lease = await browser.release("onward");
    await condition(allHandlersFinished);
    return { carried: { format: LOOP_VERSION, terms: settings, deadline, state, lease, seals: senders.used } };
  });

  if ("earlier" in outcome) return outcome.earlier;
  if ("carried" in outcome) return continueAsNew<typeof perdureTask>(outcome);
  return CancellationScope.nonCancellable(async () => {
    stopTakingDirections();
    takeover?.stop();
    await condition(allHandlersFinished);
    const concluded = await finishTask(state, outcome, {
      ...settings,
      releaseBrowser: async () => ({ leftOpen: (await browser?.giveUp("done")) === false }),
      learn: async (briefing) => (settings ? bookkeeping.learn({ task: settings.task, ...briefing }) : []),
      conclude: bookkeeping.conclude,
    });
    await announce(settings?.webhooks, finishedEvent(concluded), { tryHere: true });
    return concluded;
  });
}

/** Returns the earlier result, and no settings, if this id has been run before. */
async function begin(start: Start, state: LoopState): Promise<TaskSettings | TaskResult> {
  const { firstExecutionRunId: execution, parent } = workflowInfo();
  // The id may belong to another task. Ending this task before the claim is answered would give that id a result.
  const claim = (options: WorkflowOptions) => CancellationScope.nonCancellable(() => bookkeeping.claim(options));
  const task = start.options ? await claim(start.options) : start.task;
  if (typeof task === "string") throw ApplicationFailure.nonRetryable(task, "UsageError");
  const begun = await unwrapped(bookkeeping.begin({ task, execution }));
  if ("status" in begun) return begun;
  const { opening, ...settings } = begun;
  state.agentState = opening?.agentState ?? null;
  for (const message of opening?.messages ?? []) receive(state.directions, message);
  return { ...settings, ...(start.options && parent && { parent: parent.workflowId }) };
}

/** Runs `work`, and gives an ending in its place if the task is cancelled, runs out of time or cannot begin. */
function within<T>(deadline: number | undefined, work: () => Promise<T>): Promise<T | Ending> {
  const task = CancellationScope.current();
  return runToEnding(
    deadline === undefined ? work : () => CancellationScope.withTimeout(Math.max(1, deadline - Date.now()), work),
    (error) => (isCancellation(error) ? interrupted(task.consideredCancelled ? "cancelled" : "timeout") : undefined),
  );
}

/** A worker of release 0.1 may still hold a browser, and sends one write at a time. */
function checkWrites({ writes }: RecordWriteInput): void {
  if (!Array.isArray(writes)) throw ApplicationFailure.nonRetryable("This worker's release is too old.", "Refused");
}

function deadlineOf({ timeoutMs }: Pick<Task, "timeoutMs">): number | undefined {
  return typeof timeoutMs !== "number" ? undefined : workflowInfo().startTime.getTime() + timeoutMs;
}
