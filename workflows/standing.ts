import { upsertMemo } from "@temporalio/workflow";
import { STANDING_MEMO, type Standing } from "./definitions.js";

/** Publishes where the task stands, at the cost of an event only when that changes. */
export class StandingBoard {
  private shown = "";

  show(state: Standing["state"], pending: Standing["pending"] = [], problem?: string): void {
    const standing: Standing = { state, pending, problem };
    if (JSON.stringify(standing) === this.shown) return;
    this.shown = JSON.stringify(standing);
    upsertMemo({ [STANDING_MEMO]: standing });
  }
}
