import { idsIn } from "../../base/text.js";
import type { Entry } from "../../browser/context/entry.js";
import type { Cause, RequestSource } from "../../browser/gate/gate-hooks.js";
import { isToken } from "../../browser/gate/request-fields.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { countValues, idsHeld, keysOf } from "../../browser/gate/request-keys.js";
import type { RequestKeys } from "../../loop/journal/identity.js";
import { UNSEEN_ACTION, type Write } from "../../loop/journal/writes.js";
import { pressOf, rowsHeld, type Action } from "./action.js";
import { attribute } from "./attribution.js";
import type { Describer, DescriberOptions } from "./describer.js";
import { Habits } from "./habits.js";
import { NewRecords } from "./new-records.js";
import { entriesIn } from "./outbox-lists.js";

/** Works out what the journal is told of a write: its keys, the action that caused it, and what it holds of that. */
export class Causes {
  private readonly habits = new Habits();

  constructor(
    private readonly options: Pick<DescriberOptions, "counter"> & { entry: Entry },
    private readonly describer: Describer,
  ) {}

  /** @param actions the latest actions, oldest first */
  ofRequest(request: RequestIdentity, source: RequestSource, actions: readonly Action[]): Cause {
    const { habits } = this;
    // What the pages showed changes from one action to the next, so this key leaves every token out.
    const key = this.digest(keysOf(request, () => false).request);
    const usual = habits.usualIds;
    const { action, holds, madeFor } = attribute(actions, request, source, {
      key,
      mayRead: habits.isUsualCall(request),
      usual,
    });
    // The journal may trace a reload to the action that first sent its form.
    for (const each of source.reload ? actions : [])
      if (each === action || each.requests.includes(key)) each.reloadedAt = source.tab?.documents;
    if (!holds) habits.noteIds(request);
    if (!action || (!holds && habits.isPagesOwn(key))) {
      if (!action && !source.isPage) habits.notePagesOwn(request, key);
      return { keys: this.keysFor(request, actions.at(-1)) };
    }
    const unlearn = habits.undoerOf(request);
    // A form that a press posts is what the press is for, whatever else it sends.
    const changes = ((request.declaresChange || (source.isPage && !holds)) && !action.isPassive) || undefined;
    const mayRead = changes ? undefined : habits.mayRead(request, action.isPassive, madeFor ? undefined : holds);
    this.options.entry.noteSent(pressOf(action));
    const retry = action.requests.includes(key) || undefined;
    if (!retry) action.requests.push(key);
    if (holds === "values") action.lead ??= key;
    if (holds) action.hasSentOwn = true;
    action.postsPage ||= source.isPage;
    const isWhole = countValues(request, [{ name: "", value: action.typed ?? "" }]) > 0;
    const typed = action.typed === undefined ? undefined : isWhole ? "whole" : "part";
    const retract = () => void (retry || (action.requests = action.requests.filter((each) => each !== key)));
    // Typing that is taken for the sender of an outbox's try would be given the requests of later presses too.
    const disown = () => {
      unlearn();
      if (typed) retract();
    };
    const { presses = [], isDoubled, held } = holds ? this.recordsIn(request, action, actions) : {};
    for (const press of presses) {
      press.hasSentOwn = true;
      if (!press.requests.includes(key)) press.requests.push(key);
    }
    const keys = { ...this.keysFor(request, action), ...held, ...madeFor };
    const mayMake = holds && !action.isPassive && !mayRead;
    const noteMade = mayMake ? this.madeBy(action).noteRequest(request, keys) : undefined;
    const noteAnswer: Cause["noteAnswer"] = async (...answer) => {
      for (const press of presses) press.wasAccepted = true;
      await noteMade?.(...answer);
    };
    return {
      keys,
      mayRead,
      changes,
      holds,
      values: holds === "values" ? countValues(request, action.values, usual) : undefined,
      submission: { ...this.describer.submissionOf(action, mayRead !== "passive"), typed },
      retry,
      late: !action.isOpen || undefined,
      forNewRecord: madeFor && true,
      restored: action.restored,
      doubled: isDoubled ? doubling(action, key, actions) : undefined,
      retract,
      disown,
      noteAnswer: noteMade && noteAnswer,
    };
  }

  ofAction(action: Action, page: URL): Cause {
    const endpoint = this.digest(`${UNSEEN_ACTION} ${page.origin}${page.pathname} ${action.control}`);
    const keys = { shape: endpoint, endpoint, request: this.digest(`${endpoint} ${action.about}`) };
    return { keys, submission: this.describer.submissionOf(action, !action.isPassive) };
  }

  private keysFor(request: RequestIdentity, action: Action | undefined): RequestKeys {
    const entered = Object.values(this.options.entry.data.fields).map(({ value }) => value.toLowerCase());
    const isShown = (id: string) =>
      [action?.shown, action?.ids].some((ids) => ids?.has(id.toLowerCase())) || entered.includes(id.toLowerCase());
    const { shape, endpoint, request: whole, opaque, target, mode } = keysOf(request, isShown);
    const keys: RequestKeys = {
      shape: this.digest(shape),
      endpoint: this.digest(endpoint),
      request: this.digest(whole),
    };
    if (opaque) keys.opaque = this.digest(opaque);
    const named = [target ?? [], action ? referencesIn(request, action) : []].flat().join(" ");
    if (named) keys.target = this.digest(named);
    if (mode) keys.mode = this.digest(mode);
    return keys;
  }

  /** The chosen records, the ticked rows and the entries of an outbox that a request holds. */
  private recordsIn(request: RequestIdentity, sender: Action, actions: readonly Action[]) {
    const idsOf = ({ chosen }: Action) => [...new Set(idsHeld(request, chosen))];
    const [ids, ticked] = [idsOf(sender), rowsHeld(request, sender)];
    const known = { actions, usual: this.habits.usualIds, paymentOf: (press: Action) => this.paymentOf(press) };
    const { presses = [], isDoubled } = ticked.length === 0 ? entriesIn(request, sender, known) : {};
    const entries = presses.map((press) => [pressOf(press.listed ?? press), ...idsOf(press)].join(" "));
    const rows = [...new Set([...ticked, ...entries])].map((row) => this.digest(row).slice(0, 8));
    const held = { ...(ids.length > 0 && { record: this.digest(ids.join(" ")) }), ...(rows.length > 0 && { rows }) };
    return { presses, isDoubled, held };
  }

  private paymentOf(action: Action): string | undefined {
    const { names = [], words = [], amounts } = this.options.counter?.identify(action) ?? {};
    const { address, row } = action.subject.setting ?? {};
    // Words may be a memo as well as a payee, so only references tell two payments apart.
    const references = names.filter((name) => !words.includes(name)).sort();
    return amounts && JSON.stringify([amounts, references, address, row?.name]);
  }

  private madeBy(action: Action): NewRecords {
    return (action.made ??= new NewRecords({ has: (id) => action.shown.has(id) || this.habits.usualIds.has(id) }));
  }

  private digest(text: string): string {
    return this.describer.digest(text);
  }
}

/** The references, such as HP-7, that the page shows and has put in the request by itself. */
function referencesIn({ fields }: RequestIdentity, { subject, values }: Action): string[] {
  const entered = new Set(values.flatMap(({ value }) => idsIn(value)));
  const sent = fields.filter((field) => !isToken(field)).map(({ value }) => value.toLowerCase());
  return sent.filter((id) => /\p{L}/u.test(id) && subject.setting?.shownIds.includes(id) && !entered.has(id));
}

/** A press that sends just what the press before it was refused for has added nothing, so the two items may be two lines. */
function doubling(sender: Action, key: string, actions: readonly Action[]): Write["doubled"] {
  const before = actions.findLast((each) => each !== sender && !each.isPassive);
  const isUnchanged = sender.isOpen && before?.control === sender.control && before.doubled === key;
  sender.doubled = key;
  return isUnchanged ? "as before" : "anew";
}
