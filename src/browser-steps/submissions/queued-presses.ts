// A page may put a payment in an outbox and send it later, from another page or even in another browser.
import { clip, comparable, idsIn, WORD } from "../../base/text.js";
import type { QueuedPress, Stored } from "../../browser/context/queued-press.js";
import { isTelling, type Ids } from "../../browser/gate/request-keys.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Action } from "./action.js";

/** A larger value is mostly the application's cache, so only this much of each end is searched. */
const MAX_VALUE = 20_000;
const MAX_TEXT = 6000;
const MAX_LINES = 200;
const MAX_STORED_IDS = 100;

type Digest = (text: string) => string;

/** Some values of web storage. They are read only when a press is looked for in them. */
class StoredText {
  private parsed: { letters: string; words: Set<string>; ids: Map<string, number> } | undefined;

  constructor(private readonly values: string[]) {}

  get ids(): string[] {
    return [...this.read().ids.keys()];
  }

  /** The ids and numbers that stand more often in these values than in the earlier ones. */
  idsGainedOver(earlier: StoredText): string[] {
    const before = earlier.read().ids;
    return [...this.read().ids].filter(([id, times]) => times > (before.get(id) ?? 0)).map(([id]) => id);
  }

  /** Whether they have a value of the action, or an id of its record. */
  holds(action: Action): boolean {
    const { letters, words } = this.read();
    const isIn = (value: string) => words.has(value) || (isTelling(value) && letters.includes(value));
    return action.values.some(({ value }) => isIn(comparable(value))) || this.hasAny(recordOf(action));
  }

  hasAny(ids: Ids | undefined): boolean {
    return ids !== undefined && this.ids.some((id) => ids.has(id));
  }

  private read() {
    if (this.parsed) return this.parsed;
    const endsOf = (value: string) => [value.slice(0, MAX_VALUE), value.slice(MAX_VALUE).slice(-MAX_VALUE)].join("");
    const text = this.values.map(endsOf).join("\n");
    const words = new Set([...new Set(text.match(WORD))].map(comparable));
    const ids = new Map<string, number>();
    for (const id of idsIn(text)) ids.set(id, (ids.get(id) ?? 0) + 1);
    return (this.parsed = { letters: comparable(text), words, ids });
  }
}

const isEqual = (one: Action, other: Action) => one.control === other.control && one.about === other.about;

const recordOf = ({ ids, made }: Action): Ids => ({ has: (id) => made?.has(id) === true || ids.has(id) });

/**
 * The presses that a checkpoint must keep. Storage may hold values in a form that cannot be recognised, so a press with
 * values that has sent none of them is kept if storage has changed at all. What storage has gained then stands for them.
 * @param fresh those of the actions that may have caused the change
 */
export function queuedAmong(actions: Action[], fresh: Action[], stored: Stored, digest: Digest): QueuedPress[] {
  const [all, changed] = [new StoredText(stored.all), new StoredText(stored.changed)];
  const isUnsent = ({ values, hasSentOwn }: Action) => values.length > 0 && !hasSentOwn;
  for (const action of actions.filter(({ queued }) => queued)) {
    const isItself = action.inStorage === "itself" && all.holds(action);
    action.inStorage = isItself ? "itself" : all.hasAny(action.storedIds) ? "traces" : undefined;
    if (!action.inStorage && !isUnsent(action)) delete action.queued;
  }
  const gone = new StoredText(stored.gone);
  const hasOnlyShrunk = () =>
    stored.changed.join().length < stored.gone.join().length && changed.idsGainedOver(gone).length === 0;
  for (const action of stored.changed.length > 0 && !hasOnlyShrunk() ? fresh.filter(mayQueue) : []) {
    const isFound = changed.holds(action);
    if (!isFound && (action.values.length === 0 || action.queued)) continue;
    const gained = action.values.length > 0 ? changed.idsGainedOver(gone).filter(isTelling) : [];
    if (gained.length > 0) action.storedIds ??= new Set(gained.slice(-MAX_STORED_IDS));
    action.inStorage = isFound ? "itself" : gained.length > 0 ? "traces" : undefined;
    if (action.inStorage || isUnsent(action)) action.queued = savedPress(action, changed, digest);
  }
  // A press may have put back just what an equal one had stored and sent, so that storage seems unchanged.
  for (const action of fresh.filter((each) => mayQueue(each) && !each.inStorage && !each.hasSentOwn))
    if (actions.some((each) => isEqual(each, action) && each.inStorage === "itself" && each.hasSentOwn))
      Object.assign(action, { inStorage: "itself", queued: savedPress(action, all, digest) });
  return actions.flatMap(({ queued, listed, wanted }) => (queued ? { ...queued, listed, wanted } : []));
}

/** An equal press that is still in web storage, and that has either done nothing else so far or been sent in a list. */
export function waitingTwinOf(action: Action, actions: readonly Action[]): Action | undefined {
  const last = actions.findLast((each) => each.subject !== action.subject && isEqual(each, action));
  const isUntried = last && !last.hasLoaded && !last.hasSentOwn && last.requests.length === 0;
  return last?.inStorage && (isUntried || last.listed) ? last : undefined;
}

/** To tick a row only chooses it, though the page may store something for that row at the same time. */
const mayQueue = ({ isPassive, opens, link, restored, maySignIn, subject }: Action) =>
  !isPassive && opens === undefined && !link && !restored && !maySignIn && subject.role !== "checkbox";

/** The ids are kept as digests, since one in lower case may be a secret that no redaction would find. */
function savedPress(action: Action, stored: StoredText, digest: Digest): QueuedPress {
  const { id, subject, step, site, about, byPerson, replaysRepeat, form, likeness, values, entered } = action;
  const { control, role, details, setting } = subject;
  const { heading = "", dialog = "", row, lines = [] } = setting ?? {};
  const known = [...new Set([...stored.ids, ...idsIn(`${heading} ${dialog}`), ...(row?.ids ?? [])])];
  const kept = (ids?: Ids) => known.filter((each) => ids?.has(each)).map(digest);
  const slim = setting && {
    ...{ ...setting, fields: [], hidden: [], shownIds: [], heldIds: [], listed: [], row: row && { ...row, ids: [] } },
    lines: lines.filter((line) => new StoredText([line]).holds(action)).slice(0, MAX_LINES),
  };
  return {
    ...{ id, step, site, about, byPerson, replaysRepeat, form, likeness, values, entered },
    hasLoaded: action.hasLoaded,
    subject: { control, role, details, text: clip(subject.text, MAX_TEXT), setting: slim },
    ids: {
      record: kept(recordOf(action)),
      chosen: kept(action.chosen),
      shown: kept(action.shown),
      stored: kept(action.storedIds),
    },
  };
}

export function restoredPress(saved: QueuedPress, tab: CDPTab, digest: Digest): Action {
  const { ids, ...press } = saved;
  const setOf = (digests: string[]): Ids => ({ has: (word) => /\p{N}/u.test(word) && digests.includes(digest(word)) });
  return {
    ...{ ...press, control: press.subject.control, place: { tab, documents: -1, url: "" }, requests: [] },
    ...{ ids: setOf(ids.record), chosen: setOf(ids.chosen), shown: setOf(ids.shown), storedIds: setOf(ids.stored) },
    ...{ queued: saved, restored: true, inStorage: "itself", isOpen: false, isPassive: false, maySignIn: false },
  };
}
