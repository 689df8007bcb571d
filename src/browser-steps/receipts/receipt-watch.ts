import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Submission } from "../../loop/journal/identity.js";
import type { WriteEnding } from "../../loop/journal/writes.js";
import type { Action } from "../submissions/action.js";
import type { Arrival } from "./next-page.js";

/** The receipt for one of an action's writes, by that write's `record`. */
export type ReceiptOf = (record: string | undefined) => Pick<WriteEnding, "receipt" | "listedBy"> | undefined;

export type Identity = Pick<Submission, "names" | "amounts" | "words">;
export type Described = Pick<Submission, "marks" | "counted">;

/** What the tracker of submissions asks for around each of them. A second tab has a tracker too, and no watch. */
export interface ReceiptWatch {
  identify(action: Action): Identity;
  describe(action: Action, counts: boolean, seen: string[]): Promise<Described>;
  noteRefused(action: Action): void;
  onNextPage(action: Action, tab: CDPTab, arrival: Arrival): Promise<ReceiptOf | undefined>;
}
