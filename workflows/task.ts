import {
  ActivityCancellationType,
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  proxyActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import type { RecordActivities } from "../activities/records.js";
import { TaskFailure } from "../src/loop/errors.js";
import { Journal } from "../src/loop/journal.js";
import type { Terms } from "../src/loop/leases.js";
import { PerceptionLoop } from "../src/loop/perception-loop.js";
import { closingOf, initialState, type LoopState } from "../src/loop/state.js";
import type { Steps } from "../src/loop/steps.js";
import type { Ending, Task, TaskResult } from "../src/loop/task.js";
import { recordWriteUpdate, stepQuery } from "./definitions.js";
import { unwrapped } from "./failures.js";
import { LeasedBrowser, type CarriedLease } from "./leased-browser.js";
import { Requests } from "./requests.js";
import { StandingBoard } from "./standing.js";
import { runToolActivity } from "./tool-activity.js";

/** Well under Temporal's own limits, since a worker that takes a task over must first replay its whole run. */
const RUN_EVENTS = 1500;
const RUN_BYTES = 3 * 1024 * 1024;

const PATIENT = { initialInterval: "250ms", maximumInterval: "5s" } as const;
const bookkeeping = proxyActivities<AgentActivities & RecordActivities>({
  startToCloseTimeout: "10 minutes",
  heartbeatTimeout: "5s",
  retry: PATIENT,
});

/** What one run of the workflow leaves to the next. */
interface Carried {
  format: 1;
  terms: Terms;
  deadline?: number;
  state: LoopState;
  lease: CarriedLease;
}

export type TaskInput = { task: Task; carried?: undefined } | { carried: Carried };

/** Runs one task. Start it on `agentQueue(name)`, with the task's id as the workflow's. */
export async function perdureTask(input: TaskInput): Promise<TaskResult> {
  const state = input.carried?.state ?? initialState();
  const journal = new Journal(state.journal);
  setHandler(recordWriteUpdate, (application) => journal.admit(application));
  setHandler(stepQuery, () => state.step);
  const deadline = input.carried ? input.carried.deadline : deadlineOf(input.task);
  const board = new StandingBoard();
  let browser: LeasedBrowser | undefined;

  const outcome = await within(deadline, async (): Promise<Ending | { earlier: TaskResult } | { carried: Carried }> => {
    const { firstExecutionRunId: execution } = workflowInfo();
    const terms = input.carried
      ? input.carried.terms
      : await unwrapped(bookkeeping.begin({ task: input.task, execution }));
    if ("status" in terms) return { earlier: terms };
    browser = new LeasedBrowser(terms, journal, board, input.carried?.lease);
    const loop = new PerceptionLoop({ steps: stepsOf(terms, browser, board), maxSteps: terms.maxSteps, state });
    do {
      const ending = await loop.step();
      if (ending) return ending;
    } while (!runIsLong());
    const lease = await browser.release("onward");
    await condition(allHandlersFinished);
    return { carried: { format: 1, terms, deadline, state, lease } };
  });

  if ("earlier" in outcome) return outcome.earlier;
  if ("carried" in outcome) return continueAsNew<typeof perdureTask>(outcome);
  return CancellationScope.nonCancellable(async () => {
    await browser?.release("done");
    journal.closeEpoch();
    return bookkeeping.conclude(closingOf(state, outcome));
  });
}

function stepsOf(terms: Terms, browser: LeasedBrowser, board: StandingBoard): Steps {
  const requests = new Requests(terms, browser, board);
  const agent = proxyActivities<AgentActivities>({
    startToCloseTimeout: "1 hour",
    heartbeatTimeout: terms.leaseTimeoutMs,
    retry: { ...PATIENT, maximumInterval: "1 minute" },
    cancellationType: ActivityCancellationType.TRY_CANCEL,
  });
  const { task } = terms;
  return {
    observe: (input) => browser.observe(input),
    act: (input) => browser.act(input),
    decide: (input) => unwrapped(agent.decide({ task, ...input })),
    compact: (input) => unwrapped(agent.compact({ task, ...input })),
    runTool: (input) => runToolActivity(input, terms),
    verify: (input) => unwrapped(agent.verify({ task, ...input })),
    ask: async (repeat) => {
      const review = await unwrapped(agent.reconcile(repeat));
      return "settlement" in review ? review.settlement : requests.settle(repeat, review.summary);
    },
  };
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

function deadlineOf({ timeoutMs }: Task): number | undefined {
  return timeoutMs === undefined ? undefined : workflowInfo().startTime.getTime() + timeoutMs;
}

function runIsLong(): boolean {
  const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
  return continueAsNewSuggested || historyLength > RUN_EVENTS || historySize > RUN_BYTES;
}
