import type { Submission } from "../../loop/journal/writes.js";
import type { NamedValue } from "../../loop/requests.js";
import type { Subject } from "../in-page/subject.js";
import type { CDPTab } from "../page/cdp-tab.js";

/** A press whose request the page has put in web storage, and has not tried to send yet. The restored page may send it. */
export interface QueuedPress extends Pick<Submission, "step" | "site" | "about" | "byPerson" | "replaysRepeat"> {
  subject: Subject;
  form?: Submission["form"];
  values: NamedValue[];
  entered: (NamedValue & { sent?: string })[];
  /** Digests of the ids of its record, of those that the task had chosen, and of those that its page showed. */
  ids: Record<"record" | "chosen" | "shown", string[]>;
}

/** Whoever knows the latest presses. */
export interface PressQueue {
  /** @param stored the values in web storage that have changed since the last call */
  save(stored: string[]): QueuedPress[];
  restore(presses: QueuedPress[], tab: CDPTab): void;
}
