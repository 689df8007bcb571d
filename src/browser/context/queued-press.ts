import type { Submission } from "../../loop/journal/identity.js";
import type { NamedValue } from "../../loop/requests.js";
import type { Subject } from "../in-page/subject.js";
import type { CDPTab } from "../page/cdp-tab.js";

/** A press whose request the page has put in web storage. The restored page may send it. */
export interface QueuedPress extends Pick<Submission, "id" | "step" | "site" | "about" | "byPerson" | "replaysRepeat"> {
  subject: Subject;
  form?: Submission["form"];
  likeness?: Submission["likeness"];
  values: NamedValue[];
  entered: (NamedValue & { sent?: string })[];
  hasLoaded?: boolean;
  /** Present once a request has had it in a list. This is of the first press for its payment, with the items that one entry takes. */
  listed?: { control: string; about: string; size: number };
  /** How many such entries the model has asked for, knowing that the others are stored. The default is one. */
  wanted?: number;
  /** Digests of the ids of its record, of those that the task had chosen, that its page showed, and that it stored. */
  ids: Record<"record" | "chosen" | "shown" | "stored", string[]>;
}

/** The values in web storage, those of them that are new since the last checkpoint, and those that have gone since. */
export type Stored = Record<"all" | "changed" | "gone", string[]>;

/** Whoever knows the latest presses. */
export interface PressQueue {
  save(stored: Stored): QueuedPress[];
  restore(presses: QueuedPress[], tab: CDPTab): void;
}
