import type { Consent } from "../batches/batch-records.js";
import type { BatchSetup } from "../batches/batch-setup.js";
import { FORMAT, known, type TaskTemplate } from "../batches/task-template.js";
import { inBatches, type Artifacts, type Store } from "../store/store.js";

/** How many runs are kept on record, and how many passes. The tasks of older runs stay. */
const KEPT = 100;

export const OVERLAPS = ["skip", "queue", "allow"] as const;
export type Overlap = (typeof OVERLAPS)[number];

export interface ScheduleSettings {
  cron?: string;
  everyMs?: number;
  timeZone: string;
  overlap: Overlap;
  catchUpMs: number;
  maxFailures: number;
}

export interface ScheduleRecord {
  format: typeof FORMAT;
  name: string;
  createdAt: string;
  updatedAt?: string;
  /** When its times were last changed. */
  timesSetAt?: string;
  terms: ScheduleSettings;
  /** For a schedule that runs a batch, that of each row's first task. */
  template: TaskTemplate;
  batch?: ScheduledBatch;
}

/** The batch has the schedule's name. */
export interface ScheduledBatch {
  setup: BatchSetup;
  consent: Consent;
}

/** No planned time is earlier, and an interval counts from here. */
export const timesSince = ({ createdAt, timesSetAt }: ScheduleRecord): string => timesSetAt ?? createdAt;

/** A planned time, and what became of it. */
export interface PlannedTime {
  format: typeof FORMAT;
  plannedAt: number;
  /** A person asked for the run. */
  triggered?: boolean;
  /** The id of the run, and of its task. In a batch, that is the task which finds the rows, if one does. */
  id?: string;
  /** Why nothing ran: the previous run was still under way, or it was too late. */
  passed?: "skipped" | "missed";
}

export type Run = PlannedTime & { id: string; serial: number };

/** The store's records about schedules. Their times, and whether they are paused, are Temporal's. */
export class ScheduleRecords {
  constructor(private readonly store: Store) {}

  /** No task's id has a line break, so this folder cannot be a task's. */
  artifacts(name: string): Artifacts {
    return this.store.artifacts(`schedule\n${name}`);
  }

  /** The schedule's id in Temporal, where another store's schedule may have the same name. */
  scheduleId(name: string): string {
    return `perdure/${name}/${this.store.cipher.digest(name).slice(0, 8)}`;
  }

  /** Returns the stored record, which is an earlier record if the name was taken. */
  async create(record: ScheduleRecord): Promise<ScheduleRecord> {
    return known(await this.store.writeOnce(this.folder("schedules", record.name), record));
  }

  replace(record: ScheduleRecord): Promise<void> {
    return this.store.write(this.folder("schedules", record.name), record);
  }

  async read(name: string): Promise<ScheduleRecord | undefined> {
    return known(await this.store.read<ScheduleRecord>(this.folder("schedules", name)));
  }

  async list(): Promise<ScheduleRecord[]> {
    const keys = await this.store.backend.list("schedules");
    const records = await inBatches(keys, (key) => this.store.read<ScheduleRecord>(key));
    return records.flatMap((record) => known(record) ?? []).sort((a, b) => a.name.localeCompare(b.name));
  }

  /** The schedule's runs stay on record, so that a new schedule of that name does not overlap the last of them. */
  async delete(name: string): Promise<void> {
    await this.store.backend.delete(this.folder("schedules", name));
    await this.artifacts(name).deleteAll();
  }

  /** Newest first. */
  runs(name: string, limit = KEPT): Promise<Run[]> {
    return this.latest(this.folder("schedule-runs", name), limit);
  }

  /** If two runs want the same serial number, only the first is stored. Returns the stored run. */
  addRun(name: string, run: Run): Promise<Run> {
    return this.add(this.folder("schedule-runs", name), run.serial, run);
  }

  /** The planned times that did not run, newest first. */
  passes(name: string, limit = KEPT): Promise<PlannedTime[]> {
    return this.latest(this.folder("schedule-passes", name), limit);
  }

  async addPass(name: string, pass: PlannedTime): Promise<void> {
    await this.add(this.folder("schedule-passes", name), pass.plannedAt, pass);
  }

  /** Failures up to the run with this serial number no longer count towards a pause. */
  forgive(name: string, serial: number): Promise<void> {
    return this.store.write(this.folder("schedule-forgiven", name), { format: FORMAT, serial });
  }

  async forgiven(name: string): Promise<number> {
    const key = this.folder("schedule-forgiven", name);
    return known(await this.store.read<{ format: number; serial: number }>(key))?.serial ?? 0;
  }

  private async add<Entry extends PlannedTime>(folder: string, number: number, entry: Entry): Promise<Entry> {
    const existing = await this.store.writeOnce(`${folder}/${String(number).padStart(15, "0")}`, entry);
    const old = (await this.store.backend.list(folder)).sort().slice(0, -KEPT);
    await inBatches(old, (key) => this.store.backend.delete(key));
    return known(existing);
  }

  private async latest<Entry extends PlannedTime>(folder: string, limit: number): Promise<Entry[]> {
    const keys = (await this.store.backend.list(folder)).sort().reverse().slice(0, limit);
    return (await inBatches(keys, (key) => this.store.read<Entry>(key))).flatMap((entry) => known(entry) ?? []);
  }

  private folder(kind: string, name: string): string {
    return `${kind}/${this.store.cipher.digest(name)}`;
  }
}
