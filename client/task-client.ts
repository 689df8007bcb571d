import { rm } from "node:fs/promises";
import type { WorkflowHandle } from "@temporalio/client";
import { briefly, describeRequest, type PendingRequest } from "../src/approvals/pending.js";
import { ConflictError, UsageError } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { AuditEntry } from "../src/loop/audit.js";
import { checkMessage, type Message } from "../src/loop/directions.js";
import { endpointsOf, type EndpointUse } from "../src/loop/journal/endpoints.js";
import type { Settlement } from "../src/loop/journal/writes.js";
import type { Person } from "../src/loop/policy/controls.js";
import { isDecisionFor, type Decided, type RequestKind } from "../src/loop/requests.js";
import type { TaskResult } from "../src/loop/task.js";
import { Routines } from "../src/routines/routines.js";
import { Conversations } from "../src/runner/saved-conversations.js";
import { AuditLog } from "../src/store/audit-log.js";
import { SiteRules } from "../src/store/site-rules.js";
import type { Store } from "../src/store/store.js";
import { listDoubts, type Doubt } from "../src/store/submissions/doubts.js";
import { SubmissionMemory } from "../src/store/submissions/submission-memory.js";
import type { Claim, Conclusion } from "../src/store/task-records.js";
import { Tokens } from "../src/store/tokens.js";
import { screenshotFolder } from "../src/transcript/plain-copies.js";
import { EventReader, type TaskEvent } from "../src/transcript/trace.js";
import { sealedJson } from "../temporal/payload-codec.js";
import { Services } from "../temporal/services.js";
import { readAudit } from "./audit.js";
import { Batches } from "./batches/batches.js";
import { claimTask, type AgentRun, type StartOptions } from "./claiming.js";
import { ConsoleHost } from "./console-host.js";
import {
  deliver,
  findRequest,
  type ApproveOptions,
  type DecisionOptions,
  type SettledRequest,
  type SettleOptions,
} from "./requests/decisions.js";
import type { Check, DoctorOptions } from "./doctor.js";
import { refuseResend, settleAsked, settleEnded } from "./doubts.js";
import { EqualTasks } from "./equal-tasks.js";
import { follow, type Following, type FollowOptions } from "./follow.js";
import { Limits } from "./limits.js";
import type { TaskSummary } from "./listing.js";
import { Logins } from "./logins.js";
import { checkDecision, signer } from "./messages.js";
import { personOf, starterOf } from "./people.js";
import { Schedules } from "./schedules/schedules.js";
import { signalArgument, type SealedMessage, type SealOptions } from "./sealing.js";
import { Sites } from "./sites.js";
import { copiedScreenshots, withCopiedFiles, type TaskStatus } from "./status.js";
import { TaskReader } from "./task-reader.js";
import type { TaskTable } from "./task-table.js";
import { Workers } from "./workers.js";

export { checkId, newId, type StartOptions } from "./claiming.js";

const LINGER_MS = 20_000;

export interface TaskClientOptions {
  /** Where PERDURE_* and TEMPORAL_* are read. @default process.env */
  env?: NodeJS.ProcessEnv;
}

export interface SteerOptions extends Omit<Message, "text"> {
  /** Who says it, for the audit trail. @default the system's name for the user */
  by?: string;
}

/** Starts, follows and directs tasks. It runs none itself: that takes a worker. */
export class TaskClient {
  readonly batches: Batches;
  readonly schedules: Schedules;
  readonly routines: Routines;
  readonly conversations: Conversations;
  readonly logins: Logins;
  readonly tokens: Tokens;
  readonly sites: Sites;
  readonly limits: Limits;
  /** @internal */
  readonly reader: TaskReader;
  /** @internal */
  readonly workers: Workers;
  /** @internal */
  readonly consoleHost: ConsoleHost;
  /** @internal */
  readonly equalTasks: EqualTasks;

  /** @internal */
  constructor(/** @internal */ readonly services: Services) {
    const { store, env } = services;
    this.batches = new Batches(services, this);
    this.schedules = new Schedules(services);
    this.routines = new Routines(store.backend);
    this.conversations = new Conversations(store);
    this.logins = new Logins(store, env);
    this.tokens = new Tokens(store);
    this.sites = new Sites(new SiteRules(store));
    this.limits = new Limits(store);
    this.reader = new TaskReader(services);
    this.workers = new Workers(services);
    this.consoleHost = new ConsoleHost(services);
    this.equalTasks = new EqualTasks(services, this.workers);
  }

  /** Checks the store, Chromium, Temporal and the models' keys. One that does not work is reported in `checks`, not thrown. */
  static async doctor(options: DoctorOptions = {}): Promise<{ ok: boolean; checks: Check[] }> {
    return (await import("./doctor.js")).doctor(options);
  }

  static async connect({ env = process.env }: TaskClientOptions = {}): Promise<TaskClient> {
    return new TaskClient(await Services.open(env));
  }

  /** Resolves once the task is accepted, which is the point from which it cannot be lost. */
  start(options: StartOptions): Promise<{ id: string; agent: string }> {
    return this.startRun(options, {});
  }

  /** @internal As `start`, for a run of an `Agent`. */
  async startRun(options: StartOptions, run: AgentRun): Promise<{ id: string; agent: string }> {
    const claim = await claimTask(this.services, options, run);
    await this.services.runner.launch(claim);
    return { id: claim.id, agent: claim.agent };
  }

  async status(id: string): Promise<TaskStatus> {
    await this.claimOf(id);
    const status = await this.reader.status(id, copiedScreenshots(this.services, id));
    return status.result ? { ...status, result: await withCopiedFiles(this.services, status.result) } : status;
  }

  /** Every task of the store, newest first. */
  async list(): Promise<TaskSummary[]> {
    return (await this.reader.list()).tasks;
  }

  /** Each request and who answered it, each direction, each write and each use of a secret, oldest first. */
  async audit(id: string): Promise<AuditEntry[]> {
    await this.claimOf(id);
    return readAudit(this.services, id);
  }

  /** What the task has done so far. It is empty once the task has been pruned. */
  async events(id: string): Promise<TaskEvent[]> {
    await this.claimOf(id);
    return new EventReader(this.reader.artifacts(id)).read((await this.reader.transcript(id)).head);
  }

  /** All that the `show` command prints. `endpoints` are in the form that `safeToRepeat` takes. */
  async show(
    id: string,
  ): Promise<TaskStatus & { instruction: string; events: TaskEvent[]; endpoints: EndpointUse[]; audit: AuditEntry[] }> {
    const [{ task }, status, events, audit] = await Promise.all([
      this.claimOf(id),
      this.status(id),
      this.events(id),
      this.audit(id),
    ]);
    const reported = new Map(
      events.flatMap((event) => (event.type === "write" ? [[event.write.id, event.write]] : [])),
    );
    const endpoints = endpointsOf(status.result?.writes ?? [...reported.values()]);
    return { ...status, instruction: task.instruction, events, endpoints, audit };
  }

  /** The table that a finished task has copied from a page, downloaded or given as its output. Undefined if it has none. */
  async table(id: string): Promise<TaskTable | undefined> {
    await this.claimOf(id);
    const conclusion = await this.services.records.readConclusion(id);
    return conclusion && (await import("./task-table.js")).tableOf(conclusion, this.reader.artifacts(id));
  }

  /** Waits for the task to end, through any outage of the server or the store. */
  async result(id: string, options: FollowOptions = {}): Promise<TaskResult> {
    return withCopiedFiles(this.services, (await this.conclusion(id, options)).result);
  }

  /** @internal */
  async conclusion(id: string, options: Following): Promise<Conclusion> {
    await this.launch(id);
    return follow(this.services, id, options);
  }

  /** Takes effect between actions, once a worker serves the task. Does nothing to a finished one. */
  async cancel(id: string, { by }: { by?: string } = {}): Promise<void> {
    const entry = { type: "cancelled", by: signer(by), at: new Date().toISOString() } as const;
    if (await this.hasFinished(id)) return;
    await new AuditLog(this.services.store, id).add(entry);
    await (await this.workflowOf(id)).cancel();
  }

  /** The model reads `text` before its next action. What it had decided and not yet done is dropped. */
  async steer(id: string, text: string, { by, followUp, alone, key }: SteerOptions = {}): Promise<void> {
    const message = { text: checkMessage(text, "A steering message"), followUp, alone, key };
    await this.direct(id, "steer", { ...message, by: signer(by) });
  }

  /** Has older steps summarised before the next step. @param instructions what the summary should cover */
  async compact(id: string, instructions?: string): Promise<void> {
    if (instructions !== undefined) checkMessage(instructions, "The instructions for a summary");
    await this.direct(id, "compact", { instructions });
  }

  /** Takes effect between actions, and lasts until `resume`. */
  async pause(id: string, { by }: { by?: string } = {}): Promise<void> {
    await this.direct(id, "pause", { by: signer(by) });
  }

  async resume(id: string, { by }: { by?: string } = {}): Promise<void> {
    await this.direct(id, "resume", { by: signer(by) });
  }

  /** The writes of all tasks whose outcome nobody knows, oldest first. Each stays here until it is settled. */
  doubts(): Promise<Doubt[]> {
    return listDoubts(new SubmissionMemory(this.services.store));
  }

  /**
   * Decides about a write that may be a repeat, or settles a doubt of a task that has ended. `absent` is another word
   * for `resend`. Like `approve`, `reject` and `answer`, it returns the answered request.
   */
  async settle(id: string, answer: Settlement | "absent", options: SettleOptions = {}): Promise<SettledRequest> {
    const decision = answer === "absent" ? "resend" : answer;
    if (!isDecisionFor("repeat", decision))
      throw new UsageError(`"${String(decision)}" is not an answer to a repeat. Give resend, absent, arrived or stop.`);
    const { request, markSafe, by } = options;
    if (answer === "resend" && (await this.hasFinished(id))) await refuseResend(this.services, id);
    const mayBeDoubt = (answer === "arrived" || answer === "absent") && !markSafe && (await this.hasFinished(id));
    const settled = mayBeDoubt && (await settleEnded(this.services, id, request, { answer, by: signer(by) }));
    return settled || this.decide(id, { decision }, options);
  }

  /** @internal As `settle`, but it never answers a request that the caller may not have seen. */
  async settleDoubt(id: string, answer: "arrived" | "absent", doubt?: string, by?: string): Promise<SettledRequest> {
    if (await this.hasFinished(id)) return this.settle(id, answer, { request: doubt, by });
    throw new ConflictError(`The task "${id}" has not ended. Answer its request, if it has one, or cancel it first.`);
  }

  /** If the request needs more people, what is returned has `stillNeeds`. */
  approve(id: string, { strike, ...options }: ApproveOptions = {}): Promise<SettledRequest> {
    return this.decide(id, { decision: "approve", struck: strike }, options);
  }

  /** The model is told the reason. */
  reject(id: string, { reason, ...options }: DecisionOptions & { reason?: string } = {}): Promise<PendingRequest> {
    return this.decide(id, { decision: "reject", text: reason }, options);
  }

  /** Answers the model's question. */
  answer(id: string, text: string, options: DecisionOptions = {}): Promise<PendingRequest> {
    return this.decide(id, { decision: "answer", text }, options);
  }

  /** @internal The request that an answer of this kind would go to. */
  async pendingRequest(id: string, kind: RequestKind): Promise<PendingRequest> {
    await this.claimOf(id);
    const { chosen } = await findRequest(this.services, id, kind);
    return describeRequest(chosen, this.reader.artifacts(id), copiedScreenshots(this.services, id));
  }

  /** Encrypts a message as JSON that any Temporal client can send to this task, once, as a signal's argument. Sends nothing. */
  async seal(id: string, message: SealedMessage, options: SealOptions = {}): Promise<string> {
    const argument = signalArgument(message, options);
    await this.claimOf(id);
    return sealedJson(argument, id, this.services.store.cipher);
  }

  /** @internal Answers a request of whichever kind takes that decision. @param options.person from a caller that has checked the token itself. Null stands for nobody. */
  async decide(
    id: string,
    given: Decided,
    options: SettleOptions & ApproveOptions & { person?: Person | null },
  ): Promise<SettledRequest> {
    const person = options.person === undefined ? await personOf(this.services, options.token) : options.person;
    const { kind, decided } = checkDecision(given, { ...options, ...(person && { by: person.name }) });
    await this.claimOf(id);
    const signed = { ...decided, ...(person && { person }) };
    const { rule, stillNeeds, ...request } = await deliver(this.services, id, kind, signed, options);
    const answer = decided.decision === "resend" ? "absent" : decided.decision;
    const isSettled = answer === "arrived" || answer === "absent";
    const others = isSettled && (await settleAsked(this.services, id, request, { answer, by: decided.by }));
    return { ...briefly(request), ...(rule && { rule }), ...(stillNeeds && { stillNeeds }), ...others };
  }

  /** Deletes the screenshots, checkpoints, transcripts and stored files of tasks that finished longer ago than this. */
  async prune({ olderThanMs }: { olderThanMs: number }): Promise<{ tasks: string[]; artifacts: number }> {
    const { records, store } = this.services;
    const memory = new SubmissionMemory(store);
    const pruned = { tasks: [] as string[], artifacts: 0 };
    for (const { id } of await records.listClaims()) {
      const conclusion = await records.readConclusion(id);
      if (conclusion) await memory.tidy(id);
      if (!conclusion || !(Date.parse(conclusion.finishedAt) <= Date.now() - olderThanMs)) continue;
      const deleted = await records.prune(conclusion);
      await rm(screenshotFolder(this.services.env, id), { recursive: true, force: true });
      if (deleted > 0) pruned.tasks.push(id);
      pruned.artifacts += deleted;
    }
    return pruned;
  }

  close(): Promise<void> {
    return this.services.close();
  }

  /** @internal Gives a task that has its result a moment to tell its webhooks, before its only worker stops. */
  async linger(id: string): Promise<void> {
    const { client } = await this.services.temporal();
    await ignoreErrors(client.withDeadline(Date.now() + LINGER_MS, () => client.workflow.getHandle(id).result()));
  }

  /** @internal What `checkReady` needs to know of a task that this client would start. */
  async starting(): Promise<{ store: Store; starter?: string }> {
    return { store: this.services.store, starter: await starterOf(this.services, undefined) };
  }

  /** @internal */
  claimOf(id: string): Promise<Claim> {
    return this.reader.claim(id);
  }

  private async direct(id: string, signal: "steer" | "pause" | "resume" | "compact", said: object): Promise<void> {
    const finished = new ConflictError(`The task "${id}" has finished.`);
    if (await this.hasFinished(id)) throw finished;
    const workflow = await this.workflowOf(id);
    await workflow.signal(signal, { ...said, at: new Date().toISOString() }).catch((error: unknown) => {
      throw error instanceof Error && error.name === "WorkflowNotFoundError" ? finished : error;
    });
  }

  /** @internal */
  async workflowOf(id: string): Promise<WorkflowHandle> {
    await this.launch(id);
    return (await this.services.temporal()).client.workflow.getHandle(id);
  }

  private async hasFinished(id: string): Promise<boolean> {
    await this.claimOf(id);
    return (await this.reader.status(id)).state === "finished";
  }

  /** Starts the task's workflow unless it has been started. Whoever claimed the id may have crashed before doing so. */
  private async launch(id: string): Promise<void> {
    await this.services.runner.launch(await this.claimOf(id));
  }
}
