import type { EnteredField } from "../../browser/in-page/entered.js";
import type { Subject } from "../../browser/in-page/subject.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Submission } from "../../loop/journal/writes.js";
import type { TrackedAction } from "./attribution.js";

/** Something that was done on a page, and that requests may come of. */
export interface Action extends TrackedAction, Pick<Submission, "step" | "picture" | "byPerson" | "replaysRepeat"> {
  subject: Subject;
  place: TrackedAction["place"] & { tab: CDPTab };
  /** The text that it types, if that is all that it does. */
  typed?: string;
  /** Its form is a sign-in's, and has not sent that yet. */
  maySignIn: boolean;
  /** The ids that its page showed, and those in its values. */
  shown: Set<string>;
  /** The fields that bear on it, as a person reads them. */
  entered: Pick<EnteredField, "name" | "value" | "sent">[];
  /** One of its requests loads a page. */
  postsPage?: boolean;
  /** How many pages its tab had loaded when a reload last sent its form again. */
  reloadedAt?: number;
  stored?: Promise<Submission>;
}
