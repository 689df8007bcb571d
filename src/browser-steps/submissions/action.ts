import { foldName, idsIn } from "../../base/text.js";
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
    Pick<Submission, "step" | "picture" | "followsUp" | "corrects" | "byPerson" | "replaysRepeat"> {
  subject: Subject;
  place: TrackedAction["place"] & { tab: CDPTab };
  /** The text that it types, if that is all that it does. */
  typed?: string;
  /** Its form is a sign-in's, and has not sent that yet. */
  maySignIn: boolean;
  /** The fields that bear on it, as a person reads them. */
  entered: Pick<EnteredField, "name" | "value" | "sent">[];
  /** One of its requests loads a page. */
  postsPage?: boolean;
  /** How many pages its tab had loaded when a reload last sent its form again. */
  reloadedAt?: number;
  /** What a checkpoint keeps of it, if the page may have put it in an outbox. */
  queued?: QueuedPress;
  /** It was made in an earlier browser. */
  restored?: true;
  stored?: Promise<Submission>;
}

const MAX_ROWS = 200;
/** A text that is cut off in a word is still the same text if this much of it is left. */
const LONG_BEGINNING = 12;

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

/**
 * The ids of the earlier presses of this control that differ from it only in how a text goes on. "Rent" may be a
 * correction of "Rent for January", but "Power" is as likely to be the next bill. The first text is taken for the payee.
 */
export function pressesCorrectedBy({ subject, entered }: Action, before: readonly Action[]): string[] {
  const placeOf = ({ control, setting }: Subject) => JSON.stringify([control, setting?.heading, setting?.row?.name]);
  const isText = ({ value, sent }: Action["entered"][number]) => sent === undefined && /^[^✓]*\p{L}/u.test(value);
  const payee = entered.findIndex(isText);
  const isCorrected = (earlier: Action) =>
    !earlier.isPassive &&
    placeOf(earlier.subject) === placeOf(subject) &&
    earlier.entered.length === entered.length &&
    earlier.entered.some(({ value }, at) => value !== entered[at]?.value) &&
    earlier.entered.every((field, at) => {
      const { name, value = "" } = entered[at] ?? {};
      return (
        name === field.name && (value === field.value || (at > payee && isText(field) && goesOn(field.value, value)))
      );
    });
  return before.filter(isCorrected).map(({ id }) => id);
}

/** Whether the longer of two texts begins with the shorter. */
function goesOn(...texts: [string, string]): boolean {
  const [short = "", long = ""] = texts.map(foldName).sort((a, b) => a.length - b.length);
  const isCutOff = short.length >= LONG_BEGINNING && /\p{L}$/u.test(short);
  return long.startsWith(short) && (isCutOff || long[short.length] === " ");
}
