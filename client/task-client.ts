import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import type { WorkflowHandle } from "@temporalio/client";
import { Routines } from "../src/routines/routines.js";
import type { AuditEntry } from "../src/loop/audit.js";
import type { Message } from "../src/loop/directions.js";
import { endpointsOf, type EndpointUse } from "../src/loop/journal/endpoints.js";
import { ConflictError, NotFoundError, UsageError } from "../src/base/errors.js";
import { DECISIONS, type Decided } from "../src/loop/requests.js";
import type { TaskResult } from "../src/loop/task.js";
import { clip } from "../src/base/text.js";
import type { Settlement } from "../src/loop/journal/writes.js";
import { describeFiles, readGivenFiles, withFiles } from "../src/config/given-files.js";
import { taskOf, type TaskOptions } from "../src/config/task-options.js";
import { briefly, describeRequest, type PendingRequest } from "../src/approvals/pending.js";
import { screenshotFolder, withPlainCopies } from "../src/transcript/plain-copies.js";
import { Conversations } from "../src/runner/saved-conversations.js";
import { withEarlier, type EarlierRuns } from "../src/transcript/past-runs.js";
import { EventReader, type TaskEvent } from "../src/transcript/trace.js";
import { AuditLog } from "../src/store/audit-log.js";
import type { Claim, Conclusion } from "../src/store/task-records.js";
import { Tokens } from "../src/store/tokens.js";
import { checkAgentName } from "../worker/agent-config.js";
import { sealedJson } from "../temporal/payload-codec.js";
import { Services } from "../temporal/services.js";
import { readAudit } from "./audit.js";
import { Batches } from "./batches/batches.js";
import { deliver, findRequest, type DecisionOptions, type SettleOptions } from "./decisions.js";
import type { Check, DoctorOptions } from "./doctor.js";
import { follow, type Following, type FollowOptions } from "./follow.js";
import { listTasks, type TaskSummary } from "./listing.js";
import { Logins } from "./logins.js";
import { checkDecision, checkMessage, signer } from "./messages.js";
import { Schedules } from "./schedules/schedules.js";
import { signalArgument, type SealedMessage, type SealOptions } from "./sealing.js";
import { copiedScreenshots, readStatus, type TaskStatus } from "./status.js";

const LINGER_MS = 20_000;

export interface TaskClientOptions {
  /** Where PERDURE_* and TEMPORAL_* are read. @default process.env */
  env?: NodeJS.ProcessEnv;
}

export interface StartOptions extends TaskOptions {
  /** An id never runs twice: starting it again joins the task that has it. @default a random one */
  id?: string;
  /** @default "default" */
  agent?: string;
  /** Who starts it, for the audit trail. @default nobody is recorded */
  by?: string;
}

export interface SteerOptions extends Omit<Message, "text"> {
  /** Who says it, for the audit trail. @default the system's name for the user */
  by?: string;
}

/** Starts, follows and directs tasks. It runs none itself: that takes a worker. */
export class TaskClient {
  readonly batches = new Batches(this);
  readonly schedules = new Schedules(this);
  readonly routines: Routines;
  readonly conversations: Conversations;
  readonly logins: Logins;
  readonly tokens: Tokens;

  /** @internal */
  constructor(/** @internal */ readonly services: Services) {
    const { store, env } = services;
    this.routines = new Routines(store.backend);
    this.conversations = new Conversations(store);
    this.logins = new Logins(store, env);
    this.tokens = new Tokens(store);
  }

  /** Tries the store, Chromium, Temporal and the models' keys. It needs none of them to work. */
  static async doctor(options: DoctorOptions = {}): Promise<{ ok: boolean; checks: Check[] }> {
    return (await import("./doctor.js")).doctor(options);
  }

  static async connect({ env = process.env }: TaskClientOptions = {}): Promise<TaskClient> {
    return new TaskClient(await Services.open(env));
  }

  /** Resolves once the task is accepted, which is the point from which it cannot be lost. */
  start(options: StartOptions): Promise<{ id: string; agent: string }> {
    return this.startAfter(undefined, options);
  }

  /** @internal */
  async startAfter(
    earlier: EarlierRuns | undefined,
    { id = newId(), agent = "default", by, ...options }: StartOptions,
  ): Promise<{ id: string; agent: string }> {
    const { records, store } = this.services;
    const task = taskOf(options);
    const claim = { id: checkId(id), agent: checkAgentName(agent), createdAt: new Date().toISOString() };
    const starter = by === undefined ? undefined : signer(by);
    const files = await readGivenFiles(options.files);
    let owner = await records.readClaim(id);
    if (!owner) {
      // An id must not be used up by a start that the server never heard of.
      await this.services.temporal();
      const artifacts = store.artifacts(id);
      owner = await records.claim({
        ...claim,
        task: await withEarlier(await withFiles(task, files, artifacts), earlier, artifacts),
      });
      const isOurs = owner.createdAt === claim.createdAt;
      if (isOurs && starter) await new AuditLog(store, id).add({ type: "started", by: starter, at: claim.createdAt });
    }
    const { instruction, startUrl } = owner.task;
    if (instruction !== task.instruction || (task.startUrl && startUrl !== task.startUrl)) {
      const other =
        instruction === task.instruction ? `start page, ${startUrl}` : `instruction, "${clip(instruction, 200)}"`;
      throw new ConflictError(`The id "${id}" belongs to a task with another ${other}. Use a new id.`);
    }
    await records.checkSameRules(owner, task);
    const had = owner.task.files ?? [];
    const strange = describeFiles(files, store.artifacts(id)).find(({ name, sha256 }) => {
      return !had.some((file) => file.name === name && file.sha256 === sha256);
    });
    if (strange)
      throw new ConflictError(
        `The id "${id}" belongs to a task that was not given this ${strange.name}. Use a new id.`,
      );
    await this.launch(owner);
    return { id, agent: owner.agent };
  }

  async status(id: string): Promise<TaskStatus> {
    await this.claimOf(id);
    const status = await readStatus(this.services, id, { screenshots: copiedScreenshots(this.services, id) });
    return status.result ? { ...status, result: await this.withCopies(status.result) } : status;
  }

  /** Every task of the store, newest first. */
  async list(): Promise<TaskSummary[]> {
    return (await listTasks(this.services)).tasks;
  }

  /** Each request and who answered it, each direction, each write and each use of a secret, oldest first. */
  async audit(id: string): Promise<AuditEntry[]> {
    await this.claimOf(id);
    return readAudit(this.services, id);
  }

  /** What the task has done so far. It is empty once the task has been pruned. */
  async events(id: string): Promise<TaskEvent[]> {
    const { records, store } = this.services;
    await this.claimOf(id);
    const progress = (await records.readConclusion(id)) ?? (await records.readProgress(id));
    return new EventReader(store.artifacts(id)).read(progress?.transcript ?? null);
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
    return {
      ...status,
      instruction: task.instruction,
      events,
      endpoints: endpointsOf(status.result?.writes ?? [...reported.values()]),
      audit,
    };
  }

  /** Waits for the task to end, through any outage of the server or the store. */
  async result(id: string, options: FollowOptions = {}): Promise<TaskResult> {
    return this.withCopies((await this.conclusion(id, options)).result);
  }

  /** @internal */
  async conclusion(id: string, options: Following): Promise<Conclusion> {
    await this.launch(await this.claimOf(id));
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
    await this.direct(id, "steer", {
      text: checkMessage(text, "A steering message"),
      followUp,
      alone,
      key,
      by: signer(by),
    });
  }

  /** Has older steps summarised before the next. @param instructions what the summary is to attend to */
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

  /** Answers a repeat. Like the three after it, it returns the request that it has answered. */
  async settle(id: string, decision: Settlement, options: SettleOptions = {}): Promise<PendingRequest> {
    if (!DECISIONS.repeat.includes(decision)) {
      throw new UsageError(`"${decision}" is not an answer to a repeat. Give resend, arrived or stop.`);
    }
    return this.decide(id, { decision }, options);
  }

  approve(id: string, options: DecisionOptions = {}): Promise<PendingRequest> {
    return this.decide(id, { decision: "approve" }, options);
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
  async pendingRequest(id: string, kind: PendingRequest["kind"]): Promise<PendingRequest> {
    await this.claimOf(id);
    const { chosen } = await findRequest(this.services, id, kind);
    return describeRequest(chosen, this.services.store.artifacts(id), copiedScreenshots(this.services, id));
  }

  /** JSON that any Temporal client can send to this task, once, as the argument of a signal. Nothing is sent here. */
  async seal(id: string, message: SealedMessage, options: SealOptions = {}): Promise<string> {
    const argument = signalArgument(message, options);
    await this.claimOf(id);
    return sealedJson(argument, id, this.services.store.cipher);
  }

  /** @internal Answers a request of whichever kind takes that decision. */
  async decide(id: string, given: Decided, options: SettleOptions): Promise<PendingRequest> {
    const { kind, decided } = checkDecision(given, options);
    await this.claimOf(id);
    return briefly(await deliver(this.services, id, kind, decided, options));
  }

  /** Deletes the screenshots, checkpoints, transcripts and stored files of tasks that finished longer ago than this. */
  async prune({ olderThanMs }: { olderThanMs: number }): Promise<{ tasks: string[]; artifacts: number }> {
    const { records } = this.services;
    const pruned = { tasks: [] as string[], artifacts: 0 };
    for (const { id } of await records.listClaims()) {
      const conclusion = await records.readConclusion(id);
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
    await Promise.allSettled([
      client.withDeadline(Date.now() + LINGER_MS, () => client.workflow.getHandle(id).result()),
    ]);
  }

  /** @internal */
  async claimOf(id: string): Promise<Claim> {
    const claim = await this.services.records.readClaim(id);
    if (claim) return claim;
    if (await this.batches.records.read(id))
      throw new NotFoundError(`"${id}" is a batch, and each of its rows is a task. Its status names those that wait.`);
    throw new NotFoundError(
      `There is no task "${clip(id, 200)}" in the store at ${this.services.store.backend.location}.`,
    );
  }

  private async direct(id: string, signal: "steer" | "pause" | "resume" | "compact", said: object): Promise<void> {
    const finished = new ConflictError(`The task "${id}" has finished.`);
    if (await this.hasFinished(id)) throw finished;
    await (
      await this.workflowOf(id)
    )
      .signal(signal, { ...said, at: new Date().toISOString() })
      .catch((error: unknown) => {
        throw error instanceof Error && error.name === "WorkflowNotFoundError" ? finished : error;
      });
  }

  /** @internal */
  async workflowOf(id: string): Promise<WorkflowHandle> {
    await this.launch(await this.claimOf(id));
    return (await this.services.temporal()).client.workflow.getHandle(id);
  }

  private async hasFinished(id: string): Promise<boolean> {
    await this.claimOf(id);
    return (await readStatus(this.services, id)).state === "finished";
  }

  private async withCopies(result: TaskResult): Promise<TaskResult> {
    const { records, store, env } = this.services;
    const conclusion = result.files.length > 0 ? await records.readConclusion(result.id) : undefined;
    return conclusion ? withPlainCopies(conclusion, store.artifacts(result.id), env) : result;
  }

  /** Starts the claim's workflow unless it has been started. A crash after claiming leaves that to whoever comes next. */
  private launch(claim: Claim): Promise<void> {
    return this.services.runner.launch(claim);
  }
}

export function newId(): string {
  return `task-${randomBytes(6).toString("hex")}`;
}

export function checkId(id: string): string {
  if (typeof id === "string" && /^(?!\.\.?$)[^\p{C}\s]([^\p{C}]{0,198}[^\p{C}\s])?$/u.test(id)) return id;
  throw new UsageError(
    `${JSON.stringify(clip(String(id), 50))} is not an id. Give 1 to 200 printable characters, with no space at either end.`,
  );
}
