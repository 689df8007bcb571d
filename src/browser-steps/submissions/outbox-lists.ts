// An outbox may send all its entries in one request, as a list. Each entry stands for the press that made it.
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { countStored, countValues, idsHeld, type Ids } from "../../browser/gate/request-keys.js";
import { contentOf, listsOf } from "../../browser/gate/request-lists.js";
import type { NamedValue } from "../../loop/requests.js";
import type { Action } from "./action.js";

export interface Entries {
  /** The presses that the request has an entry of, with its sender last. Empty if it comes from no outbox or list. */
  presses: Action[];
  /** It has the entry of one of them more often than that was asked for. */
  isDoubled: boolean;
}

export interface Known {
  /** The latest actions, oldest first. */
  actions: readonly Action[];
  /** The ids and numbers that pages have sent by themselves. */
  usual: Ids;
  /** What a press has in common with itself in other words, if it has an amount. */
  paymentOf: (press: Action) => string | undefined;
}

/** Finds the entries of a request that holds its sender's values or record, and notes on their presses how it lists them. */
export function entriesIn(request: RequestIdentity, sender: Action, known: Known): Entries {
  const { actions, usual } = known;
  const { whole, lists } = listsOf(request);
  const mayBeListed = actions.filter((each) => !each.isPassive && (each === sender || each.inStorage));
  const itemsOf = new Map(mayBeListed.map((press) => [press, itemsHolding(press, whole, lists, usual)]));
  const listed = mayBeListed.filter((press) => itemsOf.get(press)?.length);
  for (const press of listed) if (!press.listed) noteRewording(press, listed, known);
  let isDoubled = false;
  for (const entry of new Set(listed.map(entryOf))) {
    const equals = actions.filter((each) => !each.isPassive && entryOf(each) === entry);
    const items = new Set(equals.flatMap((press) => itemsOf.get(press) ?? []));
    const mayBeSeveral = equals.some(
      (first, at) => first.restored ?? equals.slice(at + 1).some((later) => mayAdd(first, later, sender)),
    );
    // One entry may take several items, as a debit and a credit do.
    const size = mayBeSeveral ? new Set([...items].map(contentOf)).size : items.size;
    const first = mayBeSeveral ? equals.find((each) => each.listed)?.listed : undefined;
    const [{ control }] = equals as [Action];
    for (const press of listed.filter((each) => equals.includes(each)))
      press.listed = first ?? { about: entry, control: mayBeSeveral ? control : press.control, size };
    isDoubled ||= mayBeSeveral && items.size > (first?.size ?? size) * timesWanted(equals);
  }
  const isFurther = ({ value }: Pick<NamedValue, "value">) => sender.values.every((own) => own.value !== value);
  const hasFurtherId = ({ chosen }: Action) =>
    idsHeld(request, chosen).some((value) => !sender.ids.has(value) && isFurther({ value }));
  const isHeld = (each: Action) =>
    countValues(request, each.values.filter(isFurther), usual) > 0 || (listed.includes(each) && hasFurtherId(each));
  const others = actions.filter((each) => each.control === sender.control && each.inStorage && isHeld(each));
  const presses = sender.isPassive ? [sender] : [...others, sender];
  const isStored = sender.inStorage && countValues(request, sender.values, usual) > 0;
  return { presses: isStored || listed.includes(sender) || presses.length > 1 ? presses : [], isDoubled };
}

const entryOf = ({ listed, about }: Action) => listed?.about ?? about;

/** Whether two presses may each have an entry. A checkpoint misses what is stored within a step, or by a timer. */
const mayAdd = (first: Action, later: Action, sender: Action) =>
  first.inStorage !== undefined || (!first.wasAccepted && (first.control === later.control || !sender.isOpen));

/** A press that follows a failed try of the same payment is meant to replace it, even with another memo. */
function noteRewording(press: Action, listed: readonly Action[], { paymentOf }: Known): void {
  const tried = listed.filter((each) => each.listed && each.about !== press.about);
  const payment = tried.length > 0 ? paymentOf(press) : undefined;
  if (payment) press.listed = tried.find((each) => paymentOf(each) === payment)?.listed;
}

function timesWanted(equals: readonly Action[]): number {
  if (equals.some(({ byPerson, replaysRepeat }) => byPerson || replaysRepeat)) return Infinity;
  const control = equals.findLast(({ wanted }) => wanted)?.control;
  return equals.findLast((each) => each.control === control)?.wanted ?? 1;
}

/** The items that each hold all that the request holds of a press, from the list that has the most such. */
function itemsHolding(press: Action, request: RequestIdentity, lists: RequestIdentity[][], usual: Ids) {
  const heldBy = (part: RequestIdentity) =>
    countValues(part, press.values, usual) + new Set(idsHeld(part, press.ids)).size ||
    Math.sign(press.storedIds ? countStored(part, press.storedIds, press.values) : 0);
  const all = lists.length > 0 ? heldBy(request) : 0;
  const holding = all === 0 ? [] : lists.map((items) => items.filter((item) => heldBy(item) >= all));
  return holding.reduce((most, items) => (items.length > most.length ? items : most), []);
}
