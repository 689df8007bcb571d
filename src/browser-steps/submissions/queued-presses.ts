// A page may put a payment in an outbox and send it later, from another page or even in another browser.
import { clip, comparable, idsIn, WORD } from "../../base/text.js";
import type { QueuedPress } from "../../browser/context/queued-press.js";
import { isTelling, type Ids } from "../../browser/gate/request-keys.js";
import type { Action } from "./action.js";

/** An outbox adds to its end, so that is the part which is searched. */
const MAX_STORED = 20_000;
const MAX_TEXT = 6000;

type Digest = (text: string) => string;

export const textOfStored = (stored: string[]): string => stored.map((value) => value.slice(-MAX_STORED)).join("\n");

/** Whether a press has sent nothing of its own, and its values or its record are in what the page has just stored. */
export function wasQueued({ isPassive, opens, link, hasSentOwn, values, ids }: Action, stored: string): boolean {
  if (isPassive || hasSentOwn || opens !== undefined || link) return false;
  const [text, words] = [comparable(stored), new Set(stored.match(WORD)?.map(comparable))];
  const isStored = (value: string) => words.has(value) || (isTelling(value) && text.includes(value));
  return values.some(({ value }) => isStored(comparable(value))) || idsIn(stored).some((id) => ids.has(id));
}

/** The ids are kept as digests, since one in lower case may be a secret that no redaction would find. */
export function savedPress(action: Action, stored: string, digest: Digest): QueuedPress {
  const { subject, step, site, about, byPerson, replaysRepeat, form, values, entered } = action;
  const { control, role, details, setting } = subject;
  const { heading = "", dialog = "", row, shownIds = [] } = setting ?? {};
  const known = [...new Set([...idsIn(`${stored} ${heading} ${dialog}`), ...(row?.ids ?? []), ...shownIds])];
  const kept = (ids: Ids) => known.filter((id) => ids.has(id)).map(digest);
  const noIds = { fields: [], hidden: [], shownIds: [], heldIds: [], listed: [], row: row && { ...row, ids: [] } };
  return {
    ...{ step, site, about, byPerson, replaysRepeat, form, values, entered },
    subject: {
      control,
      role,
      details,
      text: clip(subject.text, MAX_TEXT),
      setting: setting && { ...setting, ...noIds },
    },
    ids: { record: kept(action.ids), chosen: kept(action.chosen), shown: kept(action.shown) },
  };
}

/**
 * It gets a new id. If the lost browser did send it after all, the journal then takes this one for a repeat of that.
 */
export function restoredPress(saved: QueuedPress, id: string, place: Action["place"], digest: Digest): Action {
  const { ids, ...press } = saved;
  const setOf = (digests: string[]): Ids => ({ has: (word) => /\p{N}/u.test(word) && digests.includes(digest(word)) });
  return {
    ...{ ...press, id, place, control: press.subject.control, requests: [] },
    ...{ ids: setOf(ids.record), chosen: setOf(ids.chosen), shown: setOf(ids.shown) },
    ...{ queued: saved, isOpen: false, isPassive: false, maySignIn: false },
  };
}
