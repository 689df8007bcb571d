import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { compareProposals } from "../approvals/binding.js";
import { describeRequest, type OnRequest } from "../approvals/pending.js";
import { askHook, describeDoubt } from "../approvals/reconcile.js";
import { messageOf } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { printable } from "../base/text.js";
import { BrowserSteps } from "../browser-steps/browser-steps.js";
import { BrowserError } from "../browser/cdp/errors.js";
import { AttachedBrowser } from "../browser/context/attached-browser.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { readGivenFiles, withFiles } from "../config/given-files.js";
import { checkReady } from "../config/readiness.js";
import { loopSettingsOf, receiptSettingsOf, type ResolvedAgent } from "../config/resolved-agent.js";
import { approvalOf } from "../loop/approval.js";
import { decisionEntry, settledEntry, type AuditEntry } from "../loop/audit.js";
import { hasSteppedIn, receive } from "../loop/directions.js";
import { Journal } from "../loop/journal/journal.js";
import type { Ref } from "../loop/journal/identity.js";
import { requestIdOf, type Settlement } from "../loop/journal/writes.js";
import { finishTask, interrupted, runToEnding } from "../loop/life-cycle.js";
import { answers, type Decided, type HumanRequest } from "../loop/requests.js";
import type { LoopSettings } from "../loop/settings.js";
import { initialState, type LoopState } from "../loop/state.js";
import type { Steps } from "../loop/steps.js";
import { TaskFailure } from "../loop/task-failure.js";
import type { Ending } from "../loop/task.js";
import { ModelSteps } from "../model-steps/model-steps.js";
import { runTool } from "../model-steps/tool-steps.js";
import { learnsFrom } from "../routines/learning.js";
import { narrowed } from "../rules/rules.js";
import { Store, type Artifacts } from "../store/store.js";
import type { Conclusion } from "../store/task-records.js";
import type { ActionRouter } from "../tools/action-router.js";
import { conclude, withRemarks } from "../transcript/conclusion.js";
import { HistoryManager } from "../transcript/history-manager.js";
import { withEarlier } from "../transcript/past-runs.js";
import type { Run } from "./runner.js";

const EPOCH = 1;

/**
 * What a loop of your own is given. `new PerceptionLoop(parts)` makes the usual loop.
 * @experimental
 */
export interface LoopParts extends LoopSettings {
  steps: Steps;
  /** The loop's state. Use this one, because its journal is what guards the tab's writes. */
  state: LoopState;
  history: HistoryManager;
  /** For an action of your own. The policy, the hook and the journal apply to it as to the model's actions. */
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
  const store = Store.inMemory();
  const artifacts = store.artifacts(id);
  const given = await withFiles(run.task, await readGivenFiles(run.options.files), artifacts);
  const task = await withEarlier(given, run.earlier, artifacts);
  await checkReady(task, resolved);
  const secrets = await resolved.secretSources.read();
  const context = await AttachedBrowser.borrow(tab);
  const timeout = new AbortController();
  const timer = task.timeoutMs ? setTimeout(() => timeout.abort(), Math.min(task.timeoutMs, 2 ** 31 - 1)) : undefined;
  try {
    const state = initialState(run.earlier.history.agentState, run.earlier.messages);
    const journal = new Journal(state.journal);
    const { safeToRepeat, display, aids } = resolved;
    const rules = narrowed(resolved.rules, task.policy);
    const browser = new BrowserSteps({
      ...{ context, artifacts, safeToRepeat, display, secrets, rules, ...aids },
      epoch: EPOCH,
      receipts: receiptSettingsOf(resolved, store, id),
      task: async () => task,
      admit: async (write) => journal.admit(write),
    });
    const signal = AbortSignal.any([run.signal, timeout.signal]);
    signal.addEventListener("abort", () => browser.halt(state.step));
    run.connect((direction) => {
      if ("compact" in direction) state.directions.compact = direction.compact;
      else receive(state.directions, direction);
      if (hasSteppedIn(state.directions)) browser.halt(state.step);
    });
    const onProgress = ({ transcript }: { transcript: Ref | null }) => run.read(artifacts, transcript);
    // Made anew for each step, since the model and the tools can change during a run.
    const model = () => new ModelSteps({ ...resolved, task, artifacts, onProgress });
    const failureOf = (error: unknown) => {
      if (signal.aborted) return interrupted(run.signal.aborted ? "cancelled" : "timeout");
      return error instanceof BrowserError ? new TaskFailure("browser_error", error.message) : undefined;
    };
    const audit: AuditEntry[] = [];
    const steps = stepsOf({ id, artifacts, browser, model, resolved, onRequest, signal, failureOf, audit });
    journal.openEpoch(EPOCH);
    const history = new HistoryManager(artifacts);
    const parts = { ...loopSettingsOf(task, resolved), steps, state, signal, history, router: browser.router };
    const conclusion = await finishTask(state, await runToEnding(() => loop(parts), failureOf), {
      learns: learnsFrom(task, resolved),
      asks: rules.policy.asks,
      releaseBrowser: async () => ({ endings: await browser.part() }),
      learn: async (briefing) => model().learn(briefing),
      conclude: async (finished) => {
        const concluded = await conclude(id, finished, artifacts);
        return { ...concluded, result: withRemarks(concluded.result, finished, audit) };
      },
    });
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
  /** Aborts when the task is cancelled or runs out of time. */
  signal: AbortSignal;
  failureOf: (error: unknown) => TaskFailure | undefined;
  /** Each request and each decision is added to this. */
  audit: AuditEntry[];
}

function stepsOf(context: StepsContext): Steps {
  const { id, artifacts, browser, model, resolved, onRequest, signal, failureOf, audit } = context;
  /** A step that ends the task throws a `TaskFailure`, which `PerceptionLoop.step` returns as an ending. */
  const attempt = async <T>(step: () => Promise<T>): Promise<T> => {
    try {
      signal.throwIfAborted();
      return await step();
    } catch (error) {
      throw failureOf(error) ?? error;
    }
  };
  const aborted = once(signal, "abort").then(() => undefined);
  const callHook = async (request: HumanRequest) => {
    try {
      return await onRequest?.(await describeRequest(request, artifacts));
    } catch (error) {
      if (!signal.aborted) console.error(printable(`onRequest failed, which counts as no answer: ${messageOf(error)}`));
    }
  };
  const ask = (request: HumanRequest) =>
    attempt(async (): Promise<Decided | undefined> => {
      const { kind, summary } = request;
      audit.push({ type: "asked", at: new Date().toISOString(), request: request.id, kind, summary });
      const answer = await Promise.race([callHook(request), aborted]);
      signal.throwIfAborted();
      const decided = { ...answer, request: request.id, at: new Date().toISOString() };
      if (!answers(decided, request)) return undefined;
      audit.push(decisionEntry(request, decided));
      return decided;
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
    approve: async (request) => approvalOf(await ask({ ...request, kind: "approval" }), "Nobody can be asked here."),
    compare: (input) => attempt(() => compareProposals(input, artifacts)),
    question: async (request) => (await ask({ ...request, kind: "question" }))?.text,
    audit: async (entry) => void audit.push({ ...entry, at: new Date().toISOString() }),
    awaitResume: async () => undefined,
    ask: async (repeat, { looked, meanwhile }) => {
      const shown = await describeDoubt(repeat, looked, artifacts);
      const request = { id: requestIdOf(repeat), kind: "repeat", ...shown } as const;
      const over = new AbortController();
      const watching = ignoreErrors(meanwhile?.((ms) => sleep(ms, undefined, { signal: over.signal })));
      const asking = ask(request).then((decided) => (decided?.decision as Settlement | undefined) ?? "stop");
      const found = watching.then((settled) => (settled ? "withdrawn" : asking));
      const answer = await Promise.race([asking, found]).finally(() => over.abort());
      if (answer === "withdrawn")
        audit.push({ type: answer, at: new Date().toISOString(), request: request.id, summary: shown.summary });
      return answer;
    },
    receipts: {
      reconcile: (repeat) => askHook(repeat, artifacts, resolved.reconcile),
      seek: (input) => attempt(() => browser.receipts.seek(input)),
      browse: (input) => attempt(() => browser.receipts.browse(input)),
      checkQuote: (input) => attempt(() => browser.receipts.checkQuote(input)),
      record: async (settled) => void audit.push(settledEntry(settled, new Date().toISOString())),
      wait: (ms) => attempt(() => sleep(ms, undefined, { signal })),
    },
  };
}
