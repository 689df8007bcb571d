import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AttachedBrowser } from "../browser/context/attached-browser.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { ChangeNotifier } from "../system/change-notifier.js";
import { BrowserError } from "../browser/cdp/errors.js";
import { hasSteppedIn, receive } from "../loop/directions.js";
import { messageOf } from "../base/errors.js";
import { TaskFailure } from "../loop/task-failure.js";
import { Journal } from "../loop/journal/journal.js";
import { answers, type Decided, type HumanRequest } from "../loop/requests.js";
import type { LoopSettings } from "../loop/settings.js";
import { finishedLoopOf, initialState, type LoopState } from "../loop/state.js";
import type { Steps } from "../loop/steps.js";
import type { Ending } from "../loop/task.js";
import { printable } from "../base/text.js";
import type { Settlement } from "../loop/journal/writes.js";
import { Store, type Artifacts } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import type { ActionRouter } from "../tools/action-router.js";
import { loopSettingsOf, type ResolvedAgent } from "../config/resolved-agent.js";
import { BrowserSteps } from "../browser-steps/browser-steps.js";
import { conclude } from "../transcript/conclusion.js";
import { readGivenFiles, withFiles } from "../config/given-files.js";
import { HistoryManager } from "../transcript/history-manager.js";
import { learnsFrom } from "../routines/learning.js";
import { ModelSteps } from "../model-steps/model-steps.js";
import { describeRequest, type OnRequest } from "../approvals/pending.js";
import { checkReady } from "../config/readiness.js";
import { review } from "../approvals/reconcile.js";
import { narrowed } from "../rules/rules.js";
import type { Run } from "./runner.js";
import { withEarlier } from "../transcript/past-runs.js";
import { runTool } from "../model-steps/tool-steps.js";

const EPOCH = 1;

/** What a loop of your own is given. `new PerceptionLoop(parts)` makes the usual one. */
export interface LoopParts extends LoopSettings {
  steps: Steps;
  /** Its journal is the one that guards the tab's writes. */
  state: LoopState;
  history: HistoryManager;
  /** For an action of your own. It passes the policy, the hook and the journal as the model's do. */
  router: ActionRouter;
  signal: AbortSignal;
}

export interface SessionContext {
  tab: CDPTab;
  resolved: ResolvedAgent;
  onRequest?: OnRequest;
}

/** Runs one task on a caller's tab, with the loop's steps as plain functions. */
export async function runLocally(
  run: Run,
  { tab, resolved, onRequest }: SessionContext,
  loop: (parts: LoopParts) => Promise<Ending>,
): Promise<{ conclusion: Conclusion; artifacts: Artifacts }> {
  const id = randomUUID();
  const artifacts = Store.inMemory().artifacts(id);
  const task = await withEarlier(
    await withFiles(run.task, await readGivenFiles(run.options.files), artifacts),
    run.earlier,
    artifacts,
  );
  await checkReady(task, resolved);
  const secrets = await resolved.secretSources.read();
  const context = await AttachedBrowser.borrow(tab);
  const timeout = new AbortController();
  const timer = task.timeoutMs ? setTimeout(() => timeout.abort(), Math.min(task.timeoutMs, 2 ** 31 - 1)) : undefined;
  try {
    const state = initialState(run.earlier.history.agentState, run.earlier.messages);
    const journal = new Journal(state.journal);
    const { safeToRepeat, display, aids } = resolved;
    const browser = new BrowserSteps({
      ...{ context, artifacts, safeToRepeat, display, secrets, ...aids },
      rules: narrowed(resolved.rules, task.policy),
      epoch: EPOCH,
      task: async () => task,
      admit: async (application) => journal.admit(application),
    });
    const signal = AbortSignal.any([run.signal, timeout.signal]);
    signal.addEventListener("abort", () => browser.halt(state.step));
    run.connect((direction) => {
      if ("compact" in direction) state.directions.compact = direction.compact;
      else receive(state.directions, direction);
      if (hasSteppedIn(state.directions)) browser.halt(state.step);
    });
    const model = () =>
      new ModelSteps({
        ...resolved,
        task,
        artifacts,
        onProgress: ({ transcript }) => run.read(artifacts, transcript),
      });
    const steps = stepsOf({ id, artifacts, browser, model, resolved, onRequest, signal, cancelled: run.signal });
    journal.openEpoch(EPOCH);
    const parts = {
      ...loopSettingsOf(task, resolved),
      steps,
      state,
      signal,
      history: new HistoryManager(artifacts),
      router: browser.router,
    };
    const ending = await loop(parts).catch((error: unknown) =>
      error instanceof TaskFailure ? error.ending() : Promise.reject(error as Error),
    );
    journal.closeEpoch(await browser.part());
    if (ending.status === "success" && learnsFrom(task, resolved))
      state.notes.push(...(await model().learn(finishedLoopOf(state, ending).briefing)));
    const conclusion = await conclude(id, finishedLoopOf(state, ending), artifacts);
    await run.read(artifacts, conclusion.transcript);
    return { conclusion, artifacts };
  } finally {
    clearTimeout(timer);
    await context.close();
  }
}

interface StepsContext extends Omit<SessionContext, "tab"> {
  id: string;
  artifacts: Artifacts;
  browser: BrowserSteps;
  model: () => ModelSteps;
  /** `signal` aborts when the task is cancelled, and also when it runs out of time. */
  signal: AbortSignal;
  cancelled: AbortSignal;
}

function stepsOf({ id, artifacts, browser, model, resolved, onRequest, signal, cancelled }: StepsContext): Steps {
  /** Gives each fault of a step the reason for which it ends the task. */
  const attempt = async <T>(step: () => Promise<T>): Promise<T> => {
    try {
      signal.throwIfAborted();
      return await step();
    } catch (error) {
      if (cancelled.aborted) throw new TaskFailure("cancelled", "The task was cancelled.");
      if (signal.aborted) throw new TaskFailure("timeout", "The task ran out of time.");
      throw error instanceof BrowserError ? new TaskFailure("browser_error", error.message) : error;
    }
  };
  const changes = new ChangeNotifier();
  signal.addEventListener("abort", () => changes.notify());
  const ask = (request: HumanRequest) =>
    attempt(async (): Promise<Decided | undefined> => {
      const asking = async () => onRequest?.(await describeRequest(request, artifacts));
      const [answer] = (await changes.unless(() => signal.aborted, Promise.allSettled([asking()])))?.value ?? [];
      signal.throwIfAborted();
      if (answer?.status === "rejected")
        console.error(printable(`onRequest failed, which counts as no answer: ${messageOf(answer.reason)}`));
      const decided = answer?.status === "fulfilled" ? answer.value : undefined;
      return answers({ ...decided, request: request.id }, request) ? decided : undefined;
    });
  return {
    observe: (input) => attempt(() => browser.observe(input)),
    act: (input) => attempt(() => browser.act(input)),
    decide: (input, which) => attempt(() => model().decide(input, which, signal)),
    compact: (input, which) => attempt(() => model().compact(input, which, signal)),
    plan: (input) => attempt(() => model().plan(input, signal)),
    verify: (input) => attempt(() => model().verify(input, signal)),
    pause: ({ ms }) => attempt(() => sleep(ms, undefined, { signal })),
    runTool: (input) => attempt(() => runTool(input, resolved, { id, artifacts, signal })),
    approve: async (request) => {
      const {
        decision,
        text = "",
        by = "A person",
      }: Partial<Decided> = (await ask({ ...request, kind: "approval" })) ?? {
        text: "Nobody can be asked here.",
      };
      return decision === "approve" ? { approved: true } : { approved: false, reason: text, by: decision && by };
    },
    question: async (request) => (await ask({ ...request, kind: "question" }))?.text,
    awaitResume: async () => undefined,
    ask: async (repeat) => {
      const outcome = await review(repeat, artifacts, resolved.reconcile);
      if ("settlement" in outcome) return outcome.settlement;
      return (
        ((await ask({ id: repeat.write.id, kind: "repeat", ...outcome }))?.decision as Settlement | undefined) ?? "stop"
      );
    },
  };
}
