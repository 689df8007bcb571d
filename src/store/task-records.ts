import { LRUCache } from "lru-cache";
import { ConflictError } from "../base/errors.js";
import type { Ref } from "../loop/journal/identity.js";
import type { WriteReport } from "../loop/journal/writes.js";
import { restrictionsOf } from "../loop/policy/policy-options.js";
import type { Decided } from "../loop/requests.js";
import type { TaskTotals } from "../loop/steps.js";
import { isOpenDoubt, type StoredFile, type Task, type TaskResult } from "../loop/task.js";
import { isSameJson } from "../system/json-file.js";
import { inBatches, type Store } from "./store.js";
import { settledAs, settledReport, Settlements } from "./submissions/settlements.js";

const CACHED_CLAIM_BYTES = 32 * 2 ** 20;

/** Who owns an id. It is never deleted, so the id cannot run again after Temporal has forgotten it. */
export interface Claim {
  id: string;
  agent: string;
  task: Task;
  createdAt: string;
  /** Who started it, if that is known. */
  by?: string;
}

export interface Progress {
  step: number;
  url: string | null;
  transcript: Ref | null;
  tally?: TaskTotals;
}

/** What a browser that a person has taken over shows now. */
export interface LiveFrame {
  epoch: number;
  /** What the person types is sealed to this, which only the browser's holder can open. */
  letterbox: string;
  /** In base64. Empty until there has been one. */
  image: string;
  format: "jpeg" | "png";
  width: number;
  height: number;
  tabs: { id: string; url: string; active: boolean }[];
  dialog?: { type: string; message: string };
}

export interface Conclusion extends Progress {
  result: TaskResult;
  downloads?: StoredFile[];
  /** The last state of the task's browser. */
  checkpoint?: Ref | null;
  /** In more detail than the result has, for the audit trail. */
  writes: WriteReport[];
  /** The task may have sent writes that are not listed: its record is damaged, or its workflow was terminated. */
  mayLackWrites: boolean;
  /** Of a task that failed: it followed a link that may have changed a record, and such a GET is no write. */
  followedLink?: true;
  finishedAt: string;
}

/**
 * Release 0.1 stored no `mayLackWrites`, and said so only by these words in the result. Without this migration, a batch
 * would take such a row for one that sent nothing, and could pay it again. It stored no `verified` either.
 */
function migrated(stored: Omit<Conclusion, "mayLackWrites">): Conclusion {
  const mayLackWrites = stored.result.result.includes("The list of writes may lack");
  return { mayLackWrites, ...stored, result: { ...stored.result, verified: stored.result.verified === true } };
}

/** What a task has in a remote browser. */
export interface BrowserRecord {
  /** The target ids of the task's tabs, with the active tab last. */
  tabs: string[];
  /** The tabs in which it looks for a receipt. */
  secondTabs?: string[];
  /** The tab that was already open when the task attached to the browser. */
  lent?: string;
  liveViewUrl?: string;
}

export interface TaskIndex {
  unfinished: number;
  isClaimed(id: string): boolean;
  isFinished(id: string): boolean;
  isDelivered(id: string, request: string): boolean;
}

/** The store's records about tasks: all that can be known of one without Temporal or a worker. */
export class TaskRecords {
  /** A claim never changes. */
  private readonly claims = new LRUCache<string, Claim>({
    maxSize: CACHED_CLAIM_BYTES,
    sizeCalculation: (claim) => JSON.stringify(claim).length,
  });

  constructor(private readonly store: Store) {}

  /** Returns the claim that counts, which is an earlier claim if the id was taken. */
  claim(claim: Claim): Promise<Claim> {
    return this.store.writeOnce(this.key("claims", claim.id), claim);
  }

  readClaim(id: string): Promise<Claim | undefined> {
    return this.claimAt(this.key("claims", id));
  }

  async listClaims(): Promise<Claim[]> {
    const claims = await inBatches(await this.store.backend.list("claims"), (key) => this.claimAt(key));
    return claims.filter((claim) => claim !== undefined).sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  /** Whether `execution` is the first, and so the only, workflow execution that may work on this id. */
  async begin(id: string, execution: string): Promise<boolean> {
    return (await this.store.writeOnce(this.key("executions", id), execution)) === execution;
  }

  async hasBegun(id: string): Promise<boolean> {
    return (await this.store.read(this.key("executions", id))) !== undefined;
  }

  writeProgress(id: string, progress: Progress): Promise<void> {
    return this.store.write(this.key("progress", id), progress);
  }

  readProgress(id: string): Promise<Progress | undefined> {
    return this.store.read(this.key("progress", id));
  }

  /** Returns the conclusion that counts, which is the first that anyone stored. */
  async conclude(conclusion: Conclusion): Promise<Conclusion> {
    return migrated(await this.store.writeOnce(this.key("results", conclusion.result.id), conclusion));
  }

  async readConclusion(id: string): Promise<Conclusion | undefined> {
    const stored = await this.store.read<Conclusion>(this.key("results", id));
    return stored && this.withSettlements(migrated(stored));
  }

  /** Marks a task's sessions at a provider. It tells nothing of the task, and no other store's task has the same. */
  tagOf(id: string): string {
    return this.store.cipher.digest(`browser ${id}`).slice(0, 24);
  }

  writeBrowser(id: string, record: BrowserRecord): Promise<void> {
    return this.store.write(this.key("browsers", id), record);
  }

  readBrowser(id: string): Promise<BrowserRecord | undefined> {
    return this.store.read(this.key("browsers", id));
  }

  forgetBrowser(id: string): Promise<void> {
    return this.store.backend.delete(this.key("browsers", id));
  }

  writeLive(id: string, frame: LiveFrame): Promise<void> {
    return this.store.write(this.key("live", id), frame);
  }

  readLive(id: string): Promise<LiveFrame | undefined> {
    return this.store.read(this.key("live", id));
  }

  forgetLive(id: string): Promise<void> {
    return this.store.backend.delete(this.key("live", id));
  }

  /** Deletes a finished task's artifacts, and returns how many there were. Its claim and result stay. */
  async prune(conclusion: Conclusion): Promise<number> {
    const { id } = conclusion.result;
    if (conclusion.transcript)
      await this.store.write(this.key("results", id), { ...conclusion, transcript: null, checkpoint: null });
    await Promise.all([
      this.store.backend.delete(this.key("progress", id)),
      this.forgetBrowser(id),
      this.forgetLive(id),
    ]);
    return this.store.artifacts(id).deleteAll();
  }

  /** Returns the answer that counts for this request, which is the first that anyone gave. */
  answer<Answer extends Decided>(id: string, request: string, decision: Answer): Promise<Answer> {
    return this.store.writeOnce(this.key("answers", `${request} ${id}`), decision);
  }

  /** The same for a request that takes several answers, each in its `place`. With no `decision`, it only reads. */
  signature<Answer extends Decided>(id: string, request: string, place: number, decision?: Answer) {
    const key = this.key("signatures", `${place} ${request} ${id}`);
    return decision ? this.store.writeOnce(key, decision) : this.store.read<Answer>(key);
  }

  /** The workflow has the answer, though it takes a worker to act on it. */
  markDelivered(id: string, request: string): Promise<void> {
    return this.store.write(this.key("delivered", `${request} ${id}`), true);
  }

  async isDelivered(id: string, request: string): Promise<boolean> {
    return (await this.store.read(this.key("delivered", `${request} ${id}`))) === true;
  }

  /** What the store's keys alone say of each task. For many tasks, this is much faster than reading each record. */
  async index(): Promise<TaskIndex> {
    const [claims = [], results = [], delivered = []] = await Promise.all(
      ["claims", "results", "delivered"].map((folder) => this.store.backend.list(folder)),
    );
    const keys = new Set([...claims, ...results, ...delivered]);
    return {
      unfinished: claims.length - results.length,
      isClaimed: (id) => keys.has(this.key("claims", id)),
      isFinished: (id) => keys.has(this.key("results", id)),
      isDelivered: (id, request) => keys.has(this.key("delivered", `${request} ${id}`)),
    };
  }

  /** @throws ConflictError if `task` has other rules than the unfinished task that owns its id, which would go on without them */
  async checkSameRules({ id, task: owner }: Claim, { policy }: Task): Promise<void> {
    const rules = restrictionsOf(policy);
    if (!rules || isSameJson(rules, restrictionsOf(owner.policy)) || (await this.readConclusion(id))) return;
    throw new ConflictError(
      `The id "${id}" belongs to a task with other rules, which cannot be changed. Cancel it, and use a new id.`,
    );
  }

  /** A doubt can be settled after its task has ended. A result lists the same writes as its conclusion, in the same order. */
  private async withSettlements(conclusion: Conclusion): Promise<Conclusion> {
    const { result, writes } = conclusion;
    if (!result.writes.some(isOpenDoubt)) return conclusion;
    const answers = await new Settlements(this.store).of(result.id);
    result.writes.forEach((write, index) => {
      const report = writes[index];
      const settlement = report && isOpenDoubt(write) ? answers.get(report.id) : undefined;
      if (!report || !settlement) return;
      writes[index] = settledReport(report, settlement);
      Object.assign(write, settledAs(settlement));
    });
    return conclusion;
  }

  private async claimAt(key: string): Promise<Claim | undefined> {
    const claim = this.claims.get(key) ?? (await this.store.read<Claim>(key));
    if (claim) this.claims.set(key, claim);
    return claim;
  }

  private key(folder: string, id: string): string {
    return `${folder}/${this.store.cipher.digest(id)}`;
  }
}
