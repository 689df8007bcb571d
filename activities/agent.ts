import { setTimeout as sleep } from "node:timers/promises";
import { ApplicationFailure } from "@temporalio/activity";
import { deliverNotice } from "../src/approvals/notices/deliver.js";
import { idsOf, type Receiver } from "../src/approvals/notices/receivers.js";
import { askHook, describeDoubt } from "../src/approvals/reconcile.js";
import { ApprovalDesk, struckWords } from "../src/batches/approval-desk.js";
import { messageOf, UsageError } from "../src/base/errors.js";
import { ProviderError, type BrowserProvider } from "../src/browser/remote/provider.js";
import { RemoteBrowser } from "../src/browser/remote/remote-browser.js";
import { checkReady } from "../src/config/readiness.js";
import { loopSettingsOf, type ResolvedAgent } from "../src/config/resolved-agent.js";
import { taskOfWorkflow, type WorkflowOptions } from "../src/config/workflow-tasks.js";
import type { Assessing, Recording } from "../src/loop/approval.js";
import { decisionEntry } from "../src/loop/audit.js";
import type { Ref } from "../src/loop/journal/identity.js";
import { requestIdOf, type Repeat } from "../src/loop/journal/writes.js";
import type { TaskSettings } from "../src/loop/leases.js";
import { SETTLERS, type Settled } from "../src/loop/receipts/receipt-steps.js";
import type { Looked } from "../src/loop/requests.js";
import { finishedLoopOf, initialState } from "../src/loop/state.js";
import type { Briefing, CompactInput, ToolInput, VerifyInput } from "../src/loop/steps.js";
import type { Task, TaskResult } from "../src/loop/task.js";
import type { Reminder, WebhookDelivery } from "../src/loop/webhook-events.js";
import { ModelSteps } from "../src/model-steps/model-steps.js";
import { runTool } from "../src/model-steps/tool-steps.js";
import { learnsFrom } from "../src/routines/learning.js";
import { Routines } from "../src/routines/routines.js";
import { AuditLog } from "../src/store/audit-log.js";
import { WrongKeyError } from "../src/store/cipher.js";
import type { Store } from "../src/store/store.js";
import type { StoredSettlement } from "../src/store/submissions/settlements.js";
import { neverLeft } from "../src/store/submissions/never-left.js";
import { SubmissionMemory } from "../src/store/submissions/submission-memory.js";
import { TaskRecords } from "../src/store/task-records.js";
import { resultOf } from "../src/transcript/conclusion.js";
import type { EarlierRuns } from "../src/transcript/past-runs.js";
import { activity, taskFailure, type Invocation } from "./activity.js";
import { forHistory } from "./records.js";

const RELEASE_TRIES = 5;
/** A remote browser costs money and has no slot that another row could ask for, so a waiting row soon gives it back. */
const REMOTE_ROW_HOLD_MS = 5000;

/** An agent as a worker knows it. */
export interface ServedAgent
  extends ResolvedAgent, Pick<TaskSettings, "leaseTimeoutMs" | "holdBrowserMs" | "answerTimeoutMs" | "plainSignals"> {
  name: string;
  profile?: string;
  webhooks: Receiver[];
  reminder?: Reminder;
  consoleUrl?: string;
  /** Absent if its tasks run in the worker's own Chromium. */
  browser?: BrowserProvider;
  /** Its tasks follow one another in one remote browser, which its owner releases. */
  keepsBrowser?: boolean;
}

export type AgentActivities = ReturnType<typeof agentActivities>;

type BeginInput = { task: Task; execution: string };
type ModelWork<Input, Output> = (steps: ModelSteps, input: Input, signal: AbortSignal) => Promise<Output>;
/** `model` says which of the agent's models to ask. */
type ForModel<Input> = Input & { model: number };

/** An activity whose unexpected errors end the task. */
const agentActivity: typeof activity = (work) => activity(work, (error) => taskFailure("model_error", error));

/** The message of an error that the task's caller has made. Any other error is thrown again. */
function usageMessage(error: unknown): string {
  if (!(error instanceof UsageError) || error instanceof WrongKeyError) throw error;
  return error.message;
}

const arrivalOf = ({ receipt = { by: "person" } }: StoredSettlement): Settled => ({ settlement: "arrived", receipt });

/** The activities on an agent's own queue: those that need its model, its hooks or its settings. */
export function agentActivities(agent: ServedAgent, store: Store) {
  const records = new TaskRecords(store);
  const memory = new SubmissionMemory(store);
  const routines = new Routines(store.backend);
  /** An activity that is given its task's address in the store, and runs one of that task's model steps. */
  const modelActivity = <Input, Output>(work: ModelWork<Input, Output>) =>
    agentActivity(async ({ task: ref, ...input }: Input & { task: Ref }, { id, signal }) => {
      const artifacts = store.artifacts(id);
      const task = await artifacts.getJson<Task>(ref);
      const onProgress = records.writeProgress.bind(records, id);
      return work(new ModelSteps({ ...agent, routines, task, artifacts, onProgress }), input as Input, signal);
    });
  const deskOf = async (id: string) => {
    const claim = await records.readClaim(id);
    if (!claim) throw taskFailure("store_error", `The store has no task "${id}".`);
    return new ApprovalDesk(store, claim, agent.rules.policy.narrowed(claim.task.policy).controls);
  };
  return {
    ...releaseActivities(agent.browser, store, agent),

    /** Checks and claims a task that another workflow starts, as a client would. Returns the task, or why it is refused. */
    claim: agentActivity(async (given: WorkflowOptions, { id }): Promise<Task | string> => {
      try {
        const task = await taskOfWorkflow(store, id, given);
        const owner = await records.claim({ id, agent: agent.name, task, createdAt: new Date().toISOString() });
        const isSame = owner.task.instruction === task.instruction && owner.task.startUrl === task.startUrl;
        if (!isSame) return `The id "${id}" belongs to a task with another instruction or start page.`;
        await records.checkSameRules(owner, task);
        return owner.task;
      } catch (error) {
        return usageMessage(error);
      }
    }),

    /** Returns the earlier result, and no settings, if this id has been run before. */
    begin: agentActivity(async ({ task, execution }: BeginInput, { id }): Promise<TaskSettings | TaskResult> => {
      const isFirst = await records.begin(id, execution);
      if (!isFirst) return forHistory((await records.readConclusion(id))?.result ?? forgotten(id));
      const office = { store, starter: (await records.readClaim(id))?.by };
      const unready = await checkReady(task, { ...agent, routines }, office).catch(usageMessage);
      const striker = task.batch?.approveOnce && (await (await deskOf(id)).struckBy());
      const { asks, controls } = agent.rules.policy.narrowed(task.policy);
      const rowHoldMs = task.holdBrowserMs ?? (task.batch && agent.browser ? REMOTE_ROW_HOLD_MS : Infinity);
      const { leaseTimeoutMs, holdBrowserMs, answerTimeoutMs } = agent;
      const settings = loopSettingsOf(task, agent);
      const ref = await store.artifacts(id).putJson({ ...task, maxSteps: settings.maxSteps });
      const earlier = task.earlier ? await store.artifacts(id).getJson<EarlierRuns>(task.earlier) : undefined;
      return {
        task: ref,
        policy: task.policy,
        webhooks: idsOf(agent.webhooks),
        reminder: agent.reminder,
        ...(unready && { unready }),
        ...(earlier && { opening: { agentState: earlier.history.agentState, messages: earlier.messages } }),
        ...(task.lastRun && { opening: { agentState: task.lastRun.state } }),
        learns: learnsFrom(task, agent),
        asks,
        ...((controls.any || task.batch?.approveOnce) && { controlled: true }),
        ...(striker && { struckOut: struckWords(striker) }),
        caution: task.caution,
        plainSignals: agent.plainSignals,
        leaseTimeoutMs,
        holdBrowserMs: Math.min(holdBrowserMs, rowHoldMs),
        answerTimeoutMs,
        ...settings,
        remoteBrowser: agent.browser !== undefined,
      };
    }),

    decide: modelActivity((steps, { model, ...input }: ForModel<Briefing>, signal) =>
      steps.decide(input, model, signal),
    ),
    compact: modelActivity((steps, { model, ...input }: ForModel<CompactInput>, signal) =>
      steps.compact(input, model, signal),
    ),
    plan: modelActivity((steps, input: { observation: Ref }, signal) => steps.plan(input, signal)),
    learn: modelActivity((steps, briefing: Briefing) => steps.learn(briefing)),
    verify: modelActivity(async (steps, input: VerifyInput, signal) => {
      const verdict = await steps.verify(input, signal);
      // A gate that was cut short by its worker's stopping has not refused.
      signal.throwIfAborted();
      return verdict;
    }),

    runTool: agentActivity((input: ToolInput, { id, signal }) =>
      runTool(input, agent, { id, signal, artifacts: store.artifacts(id) }),
    ),

    assessApproval: activity(async (input: Assessing, { id }) => (await deskOf(id)).assess(input)),
    recordApproval: activity(async (input: Recording, { id }) => (await deskOf(id)).record(input)),

    notify: activity((delivery: WebhookDelivery, { signal }) => deliverNotice(delivery, agent, store, signal)),

    reconcile: agentActivity(async (repeat: Repeat, { id }): Promise<Settled | { looked: Looked[] }> => {
      const { earlier } = repeat;
      if (await neverLeft(memory, id, repeat)) return { settlement: "resend" };
      const artifacts = store.artifacts(id);
      const known = await memory.arrival(id, earlier);
      const outcome = known ? arrivalOf(known) : await askHook(repeat, artifacts, agent.reconcile);
      if ("looked" in outcome) return outcome;
      const { settlement } = outcome;
      const by = known ? known.by : SETTLERS.hook;
      const request = {
        id: requestIdOf(repeat),
        kind: "repeat",
        ...(await describeDoubt(repeat, [], artifacts)),
      } as const;
      const decided = { decision: settlement, by: by ?? undefined, at: new Date().toISOString() };
      await new AuditLog(store, id).add(decisionEntry(request, decided));
      if (settlement !== "stop") await memory.answer(id, { earlier, settlement, by, receipt: outcome.receipt });
      return outcome;
    }),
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

/** Ends the remote browser that an agent has kept between its tasks. Its tasks are done, so a failure is only a warning. */
export async function releaseKept(agent: ServedAgent, store: Store): Promise<void> {
  const browser = agent.browser && new RemoteBrowser(agent.browser, new TaskRecords(store), holderOf(agent, ""));
  for (let tries = 1; browser; tries++) {
    try {
      return await browser.release();
    } catch (error) {
      const mayRetry = tries < RELEASE_TRIES && error instanceof ProviderError && error.transient;
      const warning = `The remote browser could not be released, and may still be open. ${messageOf(error)}`;
      if (!mayRetry) return process.emitWarning(warning);
      await sleep(250 * 2 ** tries);
    }
  }
}

/** The owner of a remote browser: its task, or the agent if that keeps the browser between tasks. */
export function holderOf(agent: Pick<ServedAgent, "name" | "keepsBrowser"> | undefined, id: string): string {
  return agent?.keepsBrowser ? `\nagent ${agent.name}` : id;
}

const decline = () => Promise.reject(ApplicationFailure.retryable("This worker only ends tasks.", "Interrupted"));

/** For a worker on an agent's queue that does not know the agent. It leaves these activities to a worker that does. */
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
  assessApproval: decline,
  recordApproval: decline,
  notify: decline,
};

function forgotten(id: string): TaskResult {
  const result =
    "This id was started before and left no result, so it is not run again. Check the site, and use a new id.";
  return resultOf(id, finishedLoopOf(initialState(), { status: "failure", reason: "in_doubt", result }), []);
}
