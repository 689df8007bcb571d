import { ActivityCancellationType, CancellationScope, proxyActivities, sleep } from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import { settledEntry } from "../src/loop/audit.js";
import { captions } from "../src/loop/captions.js";
import { hasSteppedIn, isHeldUp } from "../src/loop/directions.js";
import type { TaskSettings } from "../src/loop/leases.js";
import type { Steps } from "../src/loop/steps.js";
import { audit, bookkeeping } from "./bookkeeping.js";
import { unwrapped } from "./failures.js";
import { Memory } from "./memory.js";
import type { TakeoverParts } from "./takeover.js";
import { runToolActivity } from "./tool-activity.js";

/** The browser is kept through a model outage this short, since a page may hold things only in memory. */
const OUTAGE_HOLD_MS = 60_000;

/** The loop's steps, as activities, timers and signals. */
export function stepsOf(settings: TaskSettings, parts: Omit<TakeoverParts, "steps">): Steps {
  const { state, browser, requests, publisher } = parts;
  // A model's failure is a result. These activities are tried again only when their worker or the store has failed.
  const agent = proxyActivities<AgentActivities>({
    startToCloseTimeout: "1 hour",
    heartbeatTimeout: settings.leaseTimeoutMs,
    retry: { initialInterval: "250ms", maximumInterval: "1 minute" },
    cancellationType: ActivityCancellationType.TRY_CANCEL,
  });
  const answered = async <Answer extends object>(call: Promise<Answer>) => {
    const answer = await unwrapped(call);
    if (!("setback" in answer)) publisher.show({ problem: undefined });
    return answer;
  };
  const { task } = settings;
  const memory = new Memory(state);
  return {
    memory,
    observe: async (input) => {
      const observed = await browser.observe(input);
      await memory.enter(state.journal.epoch);
      return observed;
    },
    act: (input) => browser.act(input, () => hasSteppedIn(state.directions)),
    decide: (input, model) =>
      answered(agent.decide.executeWithOptions({ summary: captions.decide(input.step) }, [{ task, model, ...input }])),
    compact: (input, model) => answered(agent.compact({ task, model, ...input })),
    runTool: (input) => runToolActivity(input, settings),
    verify: (input) => unwrapped(agent.verify({ task, ...input })),
    plan: (input) => unwrapped(agent.plan({ task, ...input })),
    approve: (request, context) => requests.approve(request, context),
    compare: (input) => unwrapped(bookkeeping.compareProposals(input)),
    question: async (request) => (await requests.ask({ ...request, kind: "question" }))?.text,
    awaitResume: async () => {
      publisher.show({ paused: true });
      await browser.idleUntil(() => !isHeldUp(state.directions));
      publisher.show({ paused: false });
    },
    ask: (repeat, inquired) => requests.settle(repeat, inquired),
    receipts: {
      reconcile: (repeat) => unwrapped(agent.reconcile(repeat)),
      seek: (input) => browser.inquire(true, ({ seek }, epoch) => seek({ ...input, epoch })),
      browse: (input) => browser.inquire(Boolean(input.opens), ({ browse }, epoch) => browse({ ...input, epoch })),
      checkQuote: (input) => browser.inquire(false, ({ checkQuote }, epoch) => checkQuote({ ...input, epoch })),
      record: async (settled) => {
        await CancellationScope.nonCancellable(() => unwrapped(bookkeeping.settleDoubt(settled)));
        await audit([settledEntry(settled, new Date().toISOString())]);
      },
      wait: (ms) => sleep(ms),
    },
    audit: (entry) => audit([{ ...entry, at: new Date().toISOString() }]),
    pause: async ({ ms, outageMs, problem }) => {
      publisher.show({ problem });
      if (outageMs > Math.min(OUTAGE_HOLD_MS, settings.holdBrowserMs)) await browser.giveUp("aside");
      await sleep(ms);
    },
  };
}
