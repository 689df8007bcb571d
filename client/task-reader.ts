import { NotFoundError } from "../src/base/errors.js";
import { clip } from "../src/base/text.js";
import { BatchRecords } from "../src/batches/batch-records.js";
import type { AuditEntry } from "../src/loop/audit.js";
import type { Ref } from "../src/loop/journal/identity.js";
import type { OpenRequest } from "../src/loop/requests.js";
import type { StoredFile, TaskResult } from "../src/loop/task.js";
import { AuditLog } from "../src/store/audit-log.js";
import type { Artifacts } from "../src/store/store.js";
import type { Claim } from "../src/store/task-records.js";
import type { Services } from "../temporal/services.js";
import { listRequests, listTasks, type TaskQuery, type TaskSummary } from "./listing.js";
import type { Directed } from "./recent-signals.js";
import { readDirected, readStatus, type ScreenshotPlace, type TaskStatus } from "./status.js";

/** Reads tasks for the commands and the console. Unlike TaskClient's own methods, it copies no file to the disk. */
export class TaskReader {
  constructor(private readonly services: Services) {}

  async exists(id: string): Promise<boolean> {
    return (await this.services.records.readClaim(id)) !== undefined;
  }

  /** @throws NotFoundError */
  async claim(id: string): Promise<Claim> {
    const { records, store } = this.services;
    const claim = await records.readClaim(id);
    if (claim) return claim;
    if (await new BatchRecords(store).read(id))
      throw new NotFoundError(`"${id}" is a batch, and each of its rows is a task. Its status names those that wait.`);
    throw new NotFoundError(`There is no task "${clip(id, 200)}" in the store at ${store.backend.location}.`);
  }

  /** Undefined until the task has finished. It does not wait. */
  async result(id: string): Promise<TaskResult | undefined> {
    return (await this.services.records.readConclusion(id))?.result;
  }

  status(id: string, screenshots?: ScreenshotPlace): Promise<TaskStatus> {
    return readStatus(this.services, id, screenshots);
  }

  directed(id: string): Promise<Directed> {
    return readDirected(this.services, id);
  }

  list(query?: TaskQuery): Promise<{ tasks: TaskSummary[]; total: number }> {
    return listTasks(this.services, query);
  }

  requests(): Promise<{ task: string; request: OpenRequest }[]> {
    return listRequests(this.services);
  }

  /** The audit entries as they were logged, in which each proposal still has its screenshot. */
  auditLog(id: string): Promise<AuditEntry[]> {
    return new AuditLog(this.services.store, id).read();
  }

  artifacts(id: string): Artifacts {
    return this.services.store.artifacts(id);
  }

  /** The latest entry of the transcript. It is `final` once the task has finished. */
  async transcript(id: string): Promise<{ head: Ref | null; final: boolean }> {
    const { records } = this.services;
    const conclusion = await records.readConclusion(id);
    return { head: (conclusion ?? (await records.readProgress(id)))?.transcript ?? null, final: Boolean(conclusion) };
  }

  /** What a task was given, and what it has used and made so far. */
  async details(id: string) {
    const { records } = this.services;
    const [{ task, agent, createdAt }, conclusion] = await Promise.all([this.claim(id), records.readConclusion(id)]);
    const { transcript = null, tally } = conclusion ?? (await records.readProgress(id)) ?? {};
    const { result, finishedAt } = conclusion ?? {};
    const downloads =
      conclusion?.downloads ??
      (tally?.downloads ? await this.artifacts(id).getJson<StoredFile[]>(tally.downloads) : []);
    return {
      instruction: task.instruction,
      startUrl: task.startUrl,
      agent,
      createdAt,
      finishedAt,
      tokenUsage: result?.tokenUsage ?? tally?.usage ?? { inputTokens: 0, outputTokens: 0 },
      costUsd: (result ?? tally)?.costUsd ?? null,
      recoveries: (result ?? tally)?.recoveries ?? 0,
      files: [
        ...(task.files ?? []).map((file) => ({ ...file, given: true })),
        ...downloads.map((file) => ({ ...file, given: false })),
      ],
      transcript,
    };
  }
}
