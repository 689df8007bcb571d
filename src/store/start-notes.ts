import { hostname } from "node:os";
import type { Task } from "../loop/task.js";
import { inBatches, type Store } from "./store.js";
import { TaskRecords } from "./task-records.js";

const COMPLETE = "start-notes/complete";

/** What a task is to do. Tasks with the same job are equal, whatever their limits, rules and models. */
export type Job = Pick<Task, "instruction" | "startUrl" | "files">;

export interface StartNote {
  format: 1;
  id: string;
  /** The process that started the task, or that was started to serve it. */
  starter?: { host: string; pid: number; at: number };
  /** For the task of an `Agent` with no name: a digest of its program and its logins. */
  maker?: string;
}

/** A note for each task that may be unfinished, filed under its job, so that equal tasks are found without a scan. */
export class StartNotes {
  constructor(private readonly store: Store) {}

  add(id: string, job: Job, { pid = process.pid, maker }: { pid?: number; maker?: string } = {}): Promise<void> {
    const note: StartNote = { format: 1, id, starter: { host: hostname(), pid, at: Date.now() }, maker };
    return this.store.write(this.key(id, job), note);
  }

  remove(id: string, job: Job): Promise<void> {
    return this.store.backend.delete(this.key(id, job));
  }

  async of(job: Job): Promise<StartNote[]> {
    await this.complete();
    const keys = await this.store.backend.list(this.folder(job));
    return (await inBatches(keys, (key) => this.store.read<StartNote>(key))).filter((note) => note !== undefined);
  }

  /** Release 0.1 made no notes. Its unfinished tasks get theirs here, once for each store. */
  private async complete(): Promise<void> {
    const { store } = this;
    if (await store.read(COMPLETE)) return;
    const records = new TaskRecords(store);
    const [claims, index] = await Promise.all([records.listClaims(), records.index()]);
    await inBatches(
      claims.filter(({ id }) => !index.isFinished(id)),
      ({ id, task }) => store.writeOnce<StartNote>(this.key(id, task), { format: 1, id }),
    );
    await store.write(COMPLETE, true);
  }

  private folder({ instruction, startUrl, files = [] }: Job): string {
    const contents = files.map(({ name, sha256 }) => `${sha256} ${name}`).sort();
    return `start-notes/${this.store.cipher.digest(JSON.stringify([instruction, startUrl, contents]))}`;
  }

  private key(id: string, job: Job): string {
    return `${this.folder(job)}/${this.store.cipher.digest(id)}`;
  }
}
