import { createHash } from "node:crypto";
import type { Ref } from "../src/loop/journal/identity.js";
import type { Artifacts } from "../src/store/store.js";
import { HistoryManager } from "../src/transcript/history-manager.js";
import { EventReader, type TaskEvent } from "../src/transcript/trace.js";

/** How many events a reader has had, and a digest of them all. */
export const CURSOR = /^\d{1,9}-[\da-f]{12}$/;

const START = "0-000000000000";

interface FeedEvent {
  /** The events that the reader has had were replaced, so `events` begin from the task's first. */
  reset: boolean;
  events: { cursor: string; event: TaskEvent }[];
}

/**
 * Gives a task's events from a cursor on. A cursor says what its holder has had and nothing of who gave it, so it
 * holds in any process. A worker that dies as it stores a reply leaves a reply that is then replaced. The digest shows that.
 */
export class EventFeed {
  private reader: EventReader;
  private all: FeedEvent["events"] = [];
  private head: Ref | null = null;

  constructor(
    private readonly artifacts: Artifacts,
    public cursor = START,
  ) {
    this.reader = new EventReader(artifacts);
  }

  /** @param final the transcript will not grow any more */
  async read(head: Ref | null, final: boolean): Promise<FeedEvent> {
    if (head !== this.head) await this.follow(head);
    const had = parseInt(this.cursor);
    if (had > this.all.length && !final) return { reset: false, events: [] };
    const reset = had > 0 && this.all[had - 1]?.cursor !== this.cursor;
    this.cursor = this.all.at(-1)?.cursor ?? START;
    return { reset, events: this.all.slice(reset ? 0 : had) };
  }

  private async follow(head: Ref | null): Promise<void> {
    if (this.head && !(await new HistoryManager(this.artifacts).descends(head, this.head))) {
      [this.reader, this.all] = [new EventReader(this.artifacts), []];
    }
    for (const event of await this.reader.read(head)) {
      const digest = createHash("sha256")
        .update(`${this.all.at(-1)?.cursor} ${JSON.stringify(event)}`)
        .digest("hex");
      this.all.push({ cursor: `${this.all.length + 1}-${digest.slice(0, 12)}`, event });
    }
    this.head = head;
  }
}
