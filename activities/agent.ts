import { setTimeout as sleep } from "node:timers/promises";
import { ApplicationFailure } from "@temporalio/activity";
import { ProviderError, type BrowserProvider } from "../src/browser/remote/provider.js";
import { RemoteBrowser } from "../src/browser/remote/remote-browser.js";
import { Routines } from "../src/routines/routines.js";
import { decisionEntry } from "../src/loop/audit.js";
import { messageOf, UsageError } from "../src/base/errors.js";
import type { TaskSettings } from "../src/loop/leases.js";
import type { WebhookDelivery } from "../src/loop/webhook-events.js";
import { finishedLoopOf, initialState } from "../src/loop/state.js";
import type { Briefing, CompactInput, ToolInput, VerifyInput } from "../src/loop/steps.js";
import type { Task, TaskResult } from "../src/loop/task.js";
import type { Ref, Repeat } from "../src/loop/journal/writes.js";
import { loopSettingsOf, type ResolvedAgent } from "../src/config/resolved-agent.js";
import { resultOf } from "../src/transcript/conclusion.js";
import { learnsFrom } from "../src/routines/learning.js";
import { ModelSteps } from "../src/model-steps/model-steps.js";
import { taskOf, type TaskOptions } from "../src/config/task-options.js";
import { checkReady } from "../src/config/readiness.js";
import { review, type Review } from "../src/approvals/reconcile.js";
import type { EarlierRuns } from "../src/transcript/past-runs.js";
import { runTool } from "../src/model-steps/tool-steps.js";
import { idOf, send, type WebhookConfig } from "../src/approvals/webhooks.js";
import { AuditLog } from "../src/store/audit-log.js";
import { WrongKeyError } from "../src/store/cipher.js";
import { Profiles } from "../src/store/profiles.js";
import type { Store } from "../src/store/store.js";
import { TaskRecords } from "../src/store/task-records.js";
import { activity, taskFailure, type Invocation } from "./activity.js";
import { forHistory } from "./records.js";

const RELEASE_TRIES = 5;

/** An agent as a worker knows it. */
export interface ServedAgent
  extends ResolvedAgent, Pick<TaskSettings, "leaseTimeoutMs" | "holdBrowserMs" | "answerTimeoutMs" | "plainSignals"> {
  name: string;
  profile?: string;
  webhooks: WebhookConfig[];
  consoleUrl?: string;
  /** Absent if its tasks run in the worker's own Chromium. */
  browser?: BrowserProvider;
  /** Its tasks follow one another in one remote browser, which its owner releases. */
  keepsBrowser?: boolean;
}

export type AgentActivities = ReturnType<typeof agentActivities>;

type For<Input> = Input & { task: Ref };

/** The activities on an agent's own queue: those that need its model, its hooks or its settings. */
export function agentActivities(agent: ServedAgent, store: Store) {
  const records = new TaskRecords(store);
  const routines = new Routines(store.backend);
  const unexpected = (error: unknown) => taskFailure("model_error", error);
  const stepsOf = async (id: string, ref: Ref) => {
    const artifacts = store.artifacts(id);
    const task = await artifacts.getJson<Task>(ref);
    const onProgress = records.writeProgress.bind(records, id);
    return new ModelSteps({ ...agent, routines, task, artifacts, onProgress });
  };
  return {
    ...releaseActivities(agent.browser, store, agent),

    /** Does for a task that another workflow starts what a client does. Returns why it cannot, or else the task. */
    claim: activity(async (options: TaskOptions, { id }): Promise<Task | string> => {
      try {
        if (options.files?.length) throw new UsageError("A task that a workflow starts cannot be given files.");
        const task = taskOf(options);
        const owner = await records.claim({ id, agent: agent.name, task, createdAt: new Date().toISOString() });
        const isSame = owner.task.instruction === task.instruction && owner.task.startUrl === task.startUrl;
        if (!isSame) return `The id "${id}" belongs to a task with another instruction or start page.`;
        await records.checkSameRules(owner, task);
        return owner.task;
      } catch (error) {
        if (!(error instanceof UsageError) || error instanceof WrongKeyError) throw error;
        return error.message;
      }
    }, unexpected),

    /** Returns a result instead of terms if this id has been run before. */
    begin: activity(
      async ({ task, execution }: { task: Task; execution: string }, { id }): Promise<TaskSettings | TaskResult> => {
        if (!(await records.begin(id, execution))) {
          return forHistory((await records.readConclusion(id))?.result ?? forgotten(id));
        }
        const unready = await checkReady(task, { ...agent, routines }, new Profiles(store)).catch((error: unknown) => {
          if (!(error instanceof UsageError) || error instanceof WrongKeyError) throw error;
          return error.message;
        });
        const { leaseTimeoutMs, holdBrowserMs, answerTimeoutMs } = agent;
        const { askBefore, askBeforeRequest } = task.policy ?? {};
        const settings = loopSettingsOf(task, agent);
        const ref = await store.artifacts(id).putJson({ ...task, maxSteps: settings.maxSteps });
        const earlier = task.earlier ? await store.artifacts(id).getJson<EarlierRuns>(task.earlier) : undefined;
        return {
          task: ref,
          policy: task.policy,
          webhooks: agent.webhooks.map(idOf),
          ...(unready && { unready }),
          ...(earlier && { opening: { agentState: earlier.history.agentState, messages: earlier.messages } }),
          learns: learnsFrom(task, agent),
          asks: agent.rules.policy.asks || Boolean(askBefore?.length || askBeforeRequest?.length),
          caution: task.caution,
          plainSignals: agent.plainSignals,
          leaseTimeoutMs,
          holdBrowserMs: Math.min(holdBrowserMs, task.holdBrowserMs ?? Infinity),
          answerTimeoutMs,
          ...settings,
          remoteBrowser: agent.browser !== undefined,
        };
      },
      unexpected,
    ),

    decide: activity(async ({ task, model, ...briefing }: For<Briefing> & { model: number }, { id, signal }) => {
      return (await stepsOf(id, task)).decide(briefing, model, signal);
    }, unexpected),

    compact: activity(async ({ task, model, ...input }: For<CompactInput> & { model: number }, { id, signal }) => {
      return (await stepsOf(id, task)).compact(input, model, signal);
    }, unexpected),

    verify: activity(async ({ task, ...input }: For<VerifyInput>, { id, signal }) => {
      const verdict = await (await stepsOf(id, task)).verify(input, signal);
      // A gate that was cut short by its worker's stopping has not refused.
      signal.throwIfAborted();
      return verdict;
    }, unexpected),

    plan: activity(async ({ task, ...input }: For<{ observation: Ref }>, { id, signal }) => {
      return (await stepsOf(id, task)).plan(input, signal);
    }, unexpected),

    learn: activity(
      async ({ task, ...briefing }: For<Briefing>, { id }) => (await stepsOf(id, task)).learn(briefing),
      unexpected,
    ),

    runTool: activity(
      (input: ToolInput, { id, signal }) => runTool(input, agent, { id, signal, artifacts: store.artifacts(id) }),
      unexpected,
    ),

    notify: activity(
      async (delivery: WebhookDelivery) => {
        // One that has been taken out of the config since is told nothing more.
        const webhook = agent.webhooks.find((each) => idOf(each) === delivery.webhook);
        const { instruction = "" } = (await records.readClaim(delivery.task))?.task ?? {};
        if (webhook) await send(webhook, delivery, { agent: agent.name, instruction, consoleUrl: agent.consoleUrl });
      },
      (error) => ApplicationFailure.fromError(error),
    ),

    reconcile: activity(async (repeat: Repeat, { id }): Promise<Review> => {
      const safe = await records.isSafe(repeat.earlier.endpoint);
      const outcome = await review(repeat, store.artifacts(id), safe ? () => "resend" : agent.reconcile);
      if ("settlement" in outcome) {
        const by = safe ? "an earlier mark of the endpoint as safe" : "the reconcile hook";
        const decided = { decision: outcome.settlement, by, at: new Date().toISOString() };
        await new AuditLog(store, id).add(decisionEntry({ id: repeat.write.id, kind: "repeat", ...outcome }, decided));
      }
      return outcome;
    }, unexpected),
  };
}

/** Needs the browser's provider and nothing else, so that a task can be ended by a process with no key for its model. */
export function releaseActivities(provider: BrowserProvider | undefined, store: Store, agent?: ServedAgent) {
  const release = async (why: "aside" | "done", { id }: Invocation) => {
    if (agent?.keepsBrowser && why === "done") return;
    if (!provider) throw ApplicationFailure.nonRetryable("This worker does not know the task's browser.");
    await new RemoteBrowser(provider, new TaskRecords(store), holderOf(agent, id)).release();
  };
  const failure = (error: unknown) =>
    ApplicationFailure.fromError(error, { nonRetryable: error instanceof ProviderError && !error.transient });
  return { releaseBrowser: activity(release, failure) };
}

/** Ends the remote browser that an agent has kept between its tasks. Its tasks are done, so a failure is only said. */
export async function releaseKept(agent: ServedAgent, store: Store): Promise<void> {
  const browser = agent.browser && new RemoteBrowser(agent.browser, new TaskRecords(store), holderOf(agent, ""));
  for (let tries = 1; browser; tries++) {
    try {
      return await browser.release();
    } catch (error) {
      const isHopeless = tries === RELEASE_TRIES || !(error instanceof ProviderError && error.transient);
      if (isHopeless)
        return process.emitWarning(
          `The remote browser could not be released, and may still be open. ${messageOf(error)}`,
        );
      await sleep(250 * 2 ** tries);
    }
  }
}

/** Whose a remote browser is: its task's, unless the agent keeps it. */
export function holderOf(agent: Pick<ServedAgent, "name" | "keepsBrowser"> | undefined, id: string): string {
  return agent?.keepsBrowser ? `\nagent ${agent.name}` : id;
}

const decline = () => Promise.reject(ApplicationFailure.retryable("This worker only ends tasks.", "Interrupted"));

/** For a worker on an agent's queue that does not know the agent. It leaves these to one that does. */
export const declinedActivities: Record<Exclude<keyof AgentActivities, "releaseBrowser">, typeof decline> = {
  begin: decline,
  decide: decline,
  compact: decline,
  verify: decline,
  plan: decline,
  learn: decline,
  claim: decline,
  runTool: decline,
  reconcile: decline,
  notify: decline,
};

function forgotten(id: string): TaskResult {
  const result =
    "This id was started before and left no result, so it is not run again. Check the site, and use a new id.";
  return resultOf(id, finishedLoopOf(initialState(), { status: "failure", reason: "in_doubt", result }), []);
}
