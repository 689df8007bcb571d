import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { BrowserGuest } from "../browser/browser-guest.js";
import { CDPTab } from "../browser/cdp-tab.js";
import { BrowserError } from "../browser/errors.js";
import { TaskFailure } from "../loop/errors.js";
import { PerceptionLoop } from "../loop/perception-loop.js";
import { answers, type Request } from "../loop/requests.js";
import { closingOf } from "../loop/state.js";
import type { Steps } from "../loop/steps.js";
import type { Task } from "../loop/task.js";
import type { Settlement } from "../loop/writes.js";
import type { ModelAdapter } from "../models/adapter.js";
import { Store, type Artifacts } from "../store/store.js";
import { checked } from "../tools/checked.js";
import { BrowserSteps } from "./browser-steps.js";
import { conclude } from "./conclusion.js";
import { readGivenFiles, withFiles } from "./given-files.js";
import { budgetOf } from "./model-fit.js";
import { ModelSteps } from "./model-steps.js";
import {
  behaviourOf,
  behaviourShape,
  taskOf,
  type Behaviour,
  type BehaviourOptions,
  type RunOptions,
} from "./options.js";
import { describeRequest, onRequestSchema, type OnRequest } from "./pending.js";
import { withPlainCopies } from "./plain-copies.js";
import { checkReady } from "./readiness.js";
import { review } from "./reconcile.js";
import { narrowed } from "./rules.js";
import { runTool } from "./tool-steps.js";
import { semanticSteps, type RunResult } from "./trace.js";

const EPOCH = 1;

export interface SessionOptions extends BehaviourOptions {
  tab: CDPTab;
  adapter: ModelAdapter;
  /** @default none: an approval is rejected, a question goes unanswered, and a repeat stops the task */
  onRequest?: OnRequest;
}

const sessionSchema = z.strictObject({
  ...behaviourShape,
  onRequest: onRequestSchema,
  tab: z.instanceof(CDPTab),
  adapter: z.custom(
    (value) => typeof (value as Partial<ModelAdapter> | null)?.complete === "function",
    "must be a model adapter",
  ),
});

/** The loop on a tab and an adapter of the caller's, with no Temporal. Writes are journaled, but nothing survives a crash. */
export class Session {
  private readonly behaviour: Behaviour;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: SessionOptions) {
    checked(sessionSchema, options, "The session");
    this.behaviour = behaviourOf({ modelOutageMs: 60_000, ...options }, [options.adapter], process.env);
  }

  /** Runs share the tab, so each waits for the one before. */
  async run(options: RunOptions): Promise<RunResult> {
    taskOf(options);
    const result = this.last.then(() => this.runAlone(options));
    this.last = Promise.allSettled([result]);
    return result;
  }

  private async runAlone(options: RunOptions): Promise<RunResult> {
    const id = randomUUID();
    const artifacts = Store.inMemory().artifacts(id);
    const task = await withFiles(taskOf(options), await readGivenFiles(options.files), artifacts);
    const { safeToRepeat, display, modelOutageMs, maxSteps: usual } = this.behaviour;
    const maxCostUsd = budgetOf(task, this.behaviour);
    const maxSteps = task.maxSteps ?? usual;
    await checkReady(task, this.behaviour);
    const secrets = await this.behaviour.vault.read();
    const context = await BrowserGuest.borrow(this.options.tab);
    try {
      const browser = new BrowserSteps({
        context,
        artifacts,
        safeToRepeat,
        display,
        secrets,
        rules: narrowed(this.behaviour.rules, task.policy),
        epoch: EPOCH,
        task: async () => task,
        admit: async (application) => loop.journal.admit(application),
      });
      const model = new ModelSteps({ ...this.behaviour, task, maxSteps, artifacts });
      const loop: PerceptionLoop = new PerceptionLoop({
        steps: this.steps({ ...task, id }, browser, model, artifacts),
        maxSteps,
        maxCostUsd,
        modelOutageMs,
      });
      loop.journal.openEpoch(EPOCH);
      const ending = await loop.run();
      loop.journal.closeEpoch(await browser.part());
      const conclusion = await conclude(id, closingOf(loop.state, ending), artifacts);
      const result = await withPlainCopies(conclusion, artifacts, process.env);
      return { ...result, history: await semanticSteps(artifacts, conclusion.transcript) };
    } finally {
      await context.close();
    }
  }

  private steps(task: Task & { id: string }, browser: BrowserSteps, model: ModelSteps, artifacts: Artifacts): Steps {
    const signal = task.timeoutMs
      ? AbortSignal.timeout(Math.min(task.timeoutMs, 2 ** 31 - 1))
      : new AbortController().signal;
    const ask = async (request: Request) => {
      const decided = await this.options.onRequest?.(await describeRequest(request, artifacts));
      return answers({ ...decided, request: request.id }, request) ? decided : undefined;
    };
    return {
      observe: (input) => attempt(() => browser.observe(input), signal),
      act: (input) => attempt(() => browser.act(input), signal),
      decide: (input, which) => attempt(() => model.decide(input, which, signal), signal),
      compact: (input, which) => attempt(() => model.compact(input, which, signal), signal),
      pause: ({ ms }) => attempt(() => sleep(ms, undefined, { signal }), signal),
      approve: async (request) => {
        const { decision, text = "" } = (await ask({ ...request, kind: "approval" })) ?? {
          text: "Nobody can be asked here.",
        };
        return decision === "approve" ? { approved: true } : { approved: false, reason: text };
      },
      question: async (request) => (await ask({ ...request, kind: "question" }))?.text,
      awaitResume: async () => undefined,
      runTool: (input) => attempt(() => runTool(input, this.behaviour, { id: task.id, artifacts, signal }), signal),
      verify: (input) => model.verify(input),
      ask: async (repeat) => {
        const outcome = await review(repeat, artifacts, this.behaviour.reconcile);
        if ("settlement" in outcome) return outcome.settlement;
        return (
          ((await ask({ id: repeat.write.id, kind: "repeat", ...outcome }))?.decision as Settlement | undefined) ??
          "stop"
        );
      },
    };
  }
}

/** Gives each fault of a step the reason for which it ends the task. */
async function attempt<T>(step: () => Promise<T>, signal: AbortSignal): Promise<T> {
  try {
    signal.throwIfAborted();
    return await step();
  } catch (error) {
    if (signal.aborted) throw new TaskFailure("timeout", "The task ran out of time.");
    throw error instanceof BrowserError ? new TaskFailure("browser_error", error.message) : error;
  }
}
