import { upsertMemo } from "@temporalio/workflow";
import { previewOf, type Directions } from "../src/loop/directions.js";
import { STATUS_MEMO, type StatusMemo } from "./definitions.js";

interface Facts extends Omit<StatusMemo, "state" | "plainSignals" | "paused" | "steering"> {
  /** The task waits for a browser. */
  queued: boolean;
  /** The task has stopped for a pause or a takeover. */
  paused: boolean;
}

/** Publishes where the task stands, at the cost of an event only when that changes. */
export class StatusPublisher {
  private readonly facts: Facts = { queued: false, paused: false, pending: [] };
  private shown = "";
  plainSignals: true | undefined;
  directions: Directions | undefined;

  /** For when `directions` has changed. A task that has published nothing yet goes on counting as queued. */
  refresh(): void {
    if (this.shown) this.show({});
  }

  show(news: Partial<Facts>): void {
    const { queued, paused, pending, problem, takenBy } = Object.assign(this.facts, news);
    const state = pending.length > 0 ? "waiting" : paused ? "paused" : queued ? "queued" : "running";
    const statusMemo: StatusMemo = { state, pending, problem, takenBy, plainSignals: this.plainSignals };
    const unread = pending.length > 0 ? this.directions?.steering.at(-1) : undefined;
    if (this.directions?.paused) statusMemo.paused = true;
    if (unread) statusMemo.steering = previewOf(unread);
    if (JSON.stringify(statusMemo) === this.shown) return;
    this.shown = JSON.stringify(statusMemo);
    upsertMemo({ [STATUS_MEMO]: statusMemo });
  }
}
