import { idsIn } from "../../base/text.js";
import type { QueuedPress } from "../../browser/context/queued-press.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { countValues } from "../../browser/gate/request-keys.js";
import type { EnteredField } from "../../browser/in-page/entered.js";
import type { Subject } from "../../browser/in-page/subject.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Submission } from "../../loop/journal/identity.js";
import type { TrackedAction } from "./attribution.js";

/** Something that was done on a page, and that requests may come of. */
export interface Action
  extends
    TrackedAction,
    Pick<QueuedPress, "wanted">,
    Pick<Submission, "step" | "picture" | "followsUp" | "byPerson" | "replaysRepeat"> {
  subject: Subject;
  place: TrackedAction["place"] & { tab: CDPTab };
  /** The text that it types, if that is all that it does. */
  typed?: string;
  /** Its form is a sign-in's, and has not sent that yet. */
  maySignIn: boolean;
  /** The fields that bear on it, as a person reads them. */
  entered: Pick<EnteredField, "name" | "value" | "sent">[];
  /** The page loaded something, by any method, while it was under way. */
  hasLoaded?: boolean;
  /** How many pages its tab had loaded when a reload last sent its form again. */
  reloadedAt?: number;
  /** What a checkpoint keeps of it, if the page may have put it in an outbox. */
  queued?: QueuedPress;
  /** An equal press has been refused because this one was stored and had not been tried. */
  hasStoppedTwin?: boolean;
  /** The key of its request that had an entry twice. */
  doubled?: string;
  /** The site has accepted a list that it was in. */
  wasAccepted?: boolean;
  /** It was made in an earlier browser. */
  restored?: true;
  stored?: Promise<Submission>;
}

export const pressOf = ({ control, about }: Pick<Action, "control" | "about">): string => `${control} ${about}`;

const MAX_ROWS = 200;

/** Names each ticked row that a request holds. A box's value may only be its place in the list, so the row's own first id is added. */
export function rowsHeld(request: RequestIdentity, { entered }: Action): string[] {
  const ticked = entered.filter(({ value }) => /^✓./.test(value)).slice(0, MAX_ROWS);
  return ticked.flatMap(({ name, value, sent = "" }) => {
    const [own = value.split(" | ")[0] ?? ""] = idsIn(value);
    const isHeld =
      countValues(
        request,
        [...idsIn(sent), own].map((id) => ({ name, value: id })),
      ) > 0;
    return isHeld ? `${sent} ${own}` : [];
  });
}

/** The id of the last press, if this control has come on the page since. @param before the latest actions, oldest first */
export function pressThatOffered({ control, setting }: Subject, before: readonly Action[]): string | undefined {
  const last = before.findLast(({ isPassive }) => !isPassive);
  const name = /"(.+)"$/.exec(control)?.[1];
  const isIn = (lines: string[] = []) => name !== undefined && lines.some((line) => line.includes(name));
  return last?.subject.setting && isIn(setting?.lines) && !isIn(last.subject.setting.lines) ? last.id : undefined;
}
