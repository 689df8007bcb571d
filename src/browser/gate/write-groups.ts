import type { Write, WriteVerdict } from "../../loop/journal/writes.js";

/** Keeps one message to the journal well under Temporal's limit for a payload. */
const MAX_GROUP = 200;

interface Waiting {
  write?: Write;
  resolve: (verdict: WriteVerdict | undefined) => void;
  reject: (error: unknown) => void;
}

/** Takes writes to the journal one group at a time. Those that come while a group is on its way make up the next. */
export class WriteGroups {
  private readonly waiting: Waiting[] = [];
  private isBusy = false;

  constructor(private readonly record: (writes: Write[]) => Promise<WriteVerdict[]>) {}

  /** With no write, this only has the endings so far recorded. */
  add(write?: Write): Promise<WriteVerdict | undefined> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ write, resolve, reject });
      if (!this.isBusy) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.isBusy = true;
    for (let group; (group = this.waiting.splice(0, MAX_GROUP)).length > 0;) {
      try {
        const verdicts = [...(await this.record(group.flatMap(({ write }) => write ?? [])))];
        for (const { write, resolve } of group) resolve(write && verdicts.shift());
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    this.isBusy = false;
  }
}
