import { comparable, idsIn } from "../../base/text.js";
import type { Entry, Matter } from "../../browser/context/entry.js";
import type { PressQueue, QueuedPress, Stored } from "../../browser/context/queued-press.js";
import type { Cause, RequestSource } from "../../browser/gate/gate-hooks.js";
import { withSubmitter, type RequestIdentity } from "../../browser/gate/request-identity.js";
import { countValues, idsHeld, keysOf } from "../../browser/gate/request-keys.js";
import { isSignInAddress } from "../../browser/gate/sign-in-address.js";
import type { Subject } from "../../browser/in-page/subject.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { RequestKeys, Submission } from "../../loop/journal/identity.js";
import { UNSEEN_ACTION } from "../../loop/journal/writes.js";
import type { ActionOptions, InputKind } from "../../tools/handler.js";
import type { PageObserver } from "../page-observer.js";
import type { Arrival } from "../receipts/next-page.js";
import type { ReceiptOf } from "../receipts/receipt-watch.js";
import { pressThatOffered, rowsHeld, type Action } from "./action.js";
import { attribute } from "./attribution.js";
import { Describer, type DescriberOptions } from "./describer.js";
import { Habits } from "./habits.js";
import { NewRecords } from "./new-records.js";
import { Paging } from "./paging.js";
import { entriesIn, queuedAmong, restoredPress, waitingTwinOf } from "./queued-presses.js";

/** How many actions a request that comes late is compared with. */
const REMEMBERED_ACTIONS = 20;
const MAX_PRESSES = 5;
const PASSIVE_ROLES =
  /^((text|search|combo|list)box|spinbutton|option|(grid)?cell|row(header)?|tab|treeitem|listitem)$/;

export interface TrackerOptions extends DescriberOptions {
  entry: Entry;
  epoch: number;
  step: () => number;
  /** A screenshot is not taken for each action, so a write is shown with the last one that the model saw. */
  observer: Pick<PageObserver, "lastScreenshot">;
}

/** Remembers the latest actions in one browser, and tells the gate which of them caused a write. */
export class SubmissionTracker implements PressQueue {
  private readonly entry: Entry;
  private readonly describer: Describer;
  private readonly paging = new Paging();
  private actions: Action[] = [];
  /** The actions since the last checkpoint. */
  private readonly unsaved: Action[] = [];
  private count = 0;
  private readonly habits = new Habits();
  /** The last action in a form of a name and a password, if only one-time codes have been entered since. */
  private password: { action: string; signedIn: boolean } | undefined;

  constructor(private readonly options: TrackerOptions) {
    this.entry = options.entry;
    this.describer = new Describer(options, () => this.actions);
  }

  get last(): Action | undefined {
    return this.actions.at(-1);
  }

  find(id: string | undefined): Action | undefined {
    return this.actions.find((action) => action.id === id);
  }

  /** Notes an action that is about to be made. Its requests are expected until `close`. */
  begin(subject: Subject, tab: CDPTab, kind: InputKind & ActionOptions): Action {
    const { setting, login, control } = subject;
    const { opens, enters, typing = false, presses = 1 } = kind;
    const id = this.newId();
    if (opens) this.entry.open(opens);
    if (login !== "code") this.password = login ? { action: id, signedIn: false } : undefined;
    const isCode = login === "code" && this.password !== undefined;
    if (isCode) this.entry.ignore(formKeysOf(subject));
    const matter: Matter = setting
      ? this.entry.take(control, setting, enters)
      : { about: subject.text, values: [], ids: new Set<string>(), chosen: new Set<string>() };
    // A press does not know the password, so a request that has it would seem to come of the typing.
    if (subject.conceals) matter.values = matter.values.filter(({ value }) => value !== enters);
    // A code belongs to its sign-in, and the next sign-in needs one of its own.
    const occasion =
      isCode && this.password?.signedIn
        ? this.password.action
        : this.paging.occasionOf(`${control} ${matter.about}`, setting);
    const valueIds = matter.values.flatMap(({ value }) => [value.toLowerCase(), comparable(value), ...idsIn(value)]);
    const action: Action = {
      ...{
        ...matter,
        id,
        subject,
        control,
        opens,
        link: setting?.link,
        typed: typing ? (enters ?? "") : undefined,
        isOpen: false,
        requests: [],
      },
      about: this.digest(`${matter.about} ${occasion}`),
      // These are in lower case, so no redaction would find a secret in them.
      form: matter.form && { shown: this.digest(matter.form.shown), entered: this.digest(matter.form.entered) },
      site: URL.parse(setting?.address ?? (opens || tab.url()))?.origin ?? "",
      place: { tab, documents: tab.documents, url: tab.url() },
      shown: new Set([...(setting?.shownIds ?? []), ...valueIds]),
      isPassive: enters !== undefined || (!kind.commands && PASSIVE_ROLES.test(subject.role ?? "")),
      entered: this.enteredFor(subject, enters),
      unticks: unticks(subject),
      maySignIn: login === "code" ? isCode : login !== undefined,
      step: this.options.step(),
      picture: this.pictureOf(subject),
      followsUp: pressThatOffered(subject, this.actions),
      ...(kind.byPerson && { byPerson: true }),
      ...(kind.replaying?.again && { replaysRepeat: true }),
    };
    // A double click on a row opens it, and anywhere else it is two presses.
    const twins = Array.from({ length: action.isPassive ? 0 : Math.min(presses, MAX_PRESSES) - 1 }, () => {
      return { ...action, id: this.newId(), requests: [] };
    });
    const all = [...this.actions, ...twins, action];
    const queued = all.slice(0, -REMEMBERED_ACTIONS).filter(({ isWaiting }) => isWaiting);
    this.actions = [...queued.slice(-REMEMBERED_ACTIONS), ...all.slice(-REMEMBERED_ACTIONS)];
    this.unsaved.push(action);
    return action;
  }

  close(action: Action, hasLoaded: boolean, hasTimer: boolean): void {
    action.isOpen = false;
    action.hasLoaded ||= hasLoaded;
    // The timers of a frame are not known.
    const mayHaveTimer = hasTimer || action.subject.setting?.address !== action.place.url;
    for (const press of this.actions) if (press.subject === action.subject) press.hasTimer ||= mayHaveTimer;
  }

  save(stored: Stored): QueuedPress[] {
    const since = this.unsaved.splice(0);
    // A dialog or a timer may have kept the last press from storing anything yet.
    this.unsaved.push(...this.actions.filter(({ isPassive }) => !isPassive).slice(-1));
    return queuedAmong(this.actions, since, stored, (id) => this.digest(id));
  }

  restore(presses: QueuedPress[], tab: CDPTab): void {
    this.actions = presses.map((press) => restoredPress(press, tab, (id) => this.digest(id)));
  }

  /** The receipts that the page shows, now that it follows the answers to an action's writes. */
  async receiptsOf(id: string | undefined, tab: CDPTab, arrival: Arrival): Promise<ReceiptOf | undefined> {
    const action = this.find(id);
    return action && this.options.counter?.onNextPage(action, tab, arrival);
  }

  /** The site has refused all that an action sent. */
  noteRefused(id: string | undefined): void {
    const action = this.find(id);
    if (action) this.options.counter?.noteRefused(action);
  }

  /** Whether the same control has made a request for the same values and record, in any browser of the task. */
  hasSentBefore(action: Action): boolean {
    return this.entry.hasSent(pressOf(action));
  }

  /** The step of an equal press that still waits in the page's outbox. */
  stepThatQueued(action: Action): number | undefined {
    return waitingTwinOf(action, this.actions)?.step;
  }

  /** For an action that does not take place after all. */
  forget({ subject }: Action): void {
    this.actions = this.actions.filter((each) => each.subject !== subject);
  }

  /** Goes on with the last action, as the answer to its dialog does. */
  complete(enters: string | undefined): Action | undefined {
    const { last } = this;
    if (last) last.step = this.options.step();
    if (!last || enters === undefined || last.stored) return last;
    last.about = this.digest(`${last.about} ${enters}`);
    delete last.form;
    last.values.push({ name: "", value: enters });
    last.entered.push({ name: "", value: enters });
    return last;
  }

  inContext(request: RequestIdentity): RequestIdentity {
    const { last } = this;
    if (!last?.isOpen) return request;
    const submitter = last.subject.setting?.submitter;
    return { ...(submitter ? withSubmitter(request, submitter) : request), control: this.describer.controlOf(last) };
  }

  /** A sign-in is one request. What follows it is the next page's, unless it holds what was entered before. */
  takeSignIn(request: RequestIdentity): boolean {
    const { last } = this;
    if (!last?.maySignIn || !isSignInAddress(request)) return false;
    this.entry.ignore(formKeysOf(last.subject));
    if (this.password) this.password.signedIn = true;
    this.actions = this.actions.filter(({ maySignIn }) => !maySignIn);
    return true;
  }

  causeOf(request: RequestIdentity, source: RequestSource): Cause {
    const stored = Object.values(this.entry.data.fields).map(({ value }) => value.toLowerCase());
    const keysFor = (action?: Action): RequestKeys => {
      const isShown = (id: string) =>
        [action?.shown, action?.ids].some((ids) => ids?.has(id.toLowerCase())) || stored.includes(id.toLowerCase());
      const { shape, endpoint, request: whole, opaque, target, mode } = keysOf(request, isShown);
      const keys: RequestKeys = {
        shape: this.digest(shape),
        endpoint: this.digest(endpoint),
        request: this.digest(whole),
      };
      if (opaque) keys.opaque = this.digest(opaque);
      if (target) keys.target = this.digest(target);
      if (mode) keys.mode = this.digest(mode);
      return keys;
    };
    // What the pages showed changes from one action to the next, so the tracker's own key leaves every token out.
    const key = this.digest(keysOf(request, () => false).request);
    const usual = this.habits.usualIds;
    const { action, holds, madeFor } = attribute(this.actions, request, source, {
      key,
      mayRead: this.habits.isUsualCall(request),
      usual,
    });
    // The journal may trace a reload to the action that first sent its form.
    for (const each of source.reload ? this.actions : [])
      if (each === action || each.requests.includes(key)) each.reloadedAt = source.tab?.documents;
    if (!holds) this.habits.noteIds(request);
    if (!action || (!holds && this.habits.isPagesOwn(key))) {
      if (!action && !source.isPage) this.habits.notePagesOwn(request, key);
      return { keys: keysFor(this.last) };
    }
    const unlearn = this.habits.undoerOf(request);
    // A form that a press posts is what the press is for, whatever else it sends.
    const changes = ((request.declaresChange || (source.isPage && !holds)) && !action.isPassive) || undefined;
    const mayRead = changes ? undefined : this.habits.mayRead(request, action.isPassive, madeFor ? undefined : holds);
    this.entry.noteSent(pressOf(action));
    const retry = action.requests.includes(key) || undefined;
    if (!retry) action.requests.push(key);
    if (holds === "values") action.lead ??= key;
    if (holds) action.hasSentOwn = true;
    action.postsPage ||= source.isPage;
    const late = !action.isOpen || undefined;
    const isWhole = countValues(request, [{ name: "", value: action.typed ?? "" }]) > 0;
    const typed = action.typed === undefined ? undefined : isWhole ? "whole" : "part";
    const retract = () => void (retry || (action.requests = action.requests.filter((each) => each !== key)));
    // Typing that is taken for the sender of an outbox's try would be given the requests of later presses too.
    const disown = () => {
      unlearn();
      if (typed) retract();
    };
    const ids = holds ? idsHeld(request, action.chosen) : [];
    const ticked = holds ? rowsHeld(request, action) : [];
    const queued = holds === "values" && ticked.length === 0 ? entriesIn(request, action, this.actions, usual) : [];
    for (const press of queued) if (press !== action && !press.requests.includes(key)) press.requests.push(key);
    const rows = [...new Set([...ticked, ...queued.map(({ about }) => about)])].map((row) =>
      this.digest(row).slice(0, 8),
    );
    const record = ids.length > 0 && { record: this.digest(ids.join(" ")) };
    const keys = { ...keysFor(action), ...record, ...(rows.length > 0 && { rows }), ...madeFor };
    const mayMake = holds && !action.isPassive && !mayRead;
    return {
      keys,
      mayRead,
      changes,
      holds,
      values: holds === "values" ? countValues(request, action.values, usual) : undefined,
      submission: { ...this.describer.submissionOf(action, mayRead !== "passive"), typed },
      retry,
      late,
      forNewRecord: madeFor && true,
      restored: action.restored,
      retract,
      disown,
      noteAnswer: mayMake ? this.madeBy(action).noteRequest(request, keys) : undefined,
    };
  }

  /** For an action that is journaled itself. */
  causeOfAction(action: Action, page: URL): Cause {
    const endpoint = this.digest(`${UNSEEN_ACTION} ${page.origin}${page.pathname} ${action.control}`);
    const keys = { shape: endpoint, endpoint, request: this.digest(`${endpoint} ${action.about}`) };
    return { keys, submission: this.describer.submissionOf(action, !action.isPassive) };
  }

  private madeBy(action: Action): NewRecords {
    return (action.made ??= new NewRecords({ has: (id) => action.shown.has(id) || this.habits.usualIds.has(id) }));
  }

  private enteredFor({ setting }: Subject, enters: string | undefined): Action["entered"] {
    const own = setting?.fields.find(({ place }) => place === "control");
    // A row's button acts on its row, whatever has been typed elsewhere to find that row.
    const bears = (key: string) => !setting?.row || setting.fields.some((each) => each.key === key && each.place);
    const fields = Object.entries(setting ? this.entry.data.fields : {});
    const others = fields.filter(([key]) => bears(key) && (enters === undefined || key !== own?.key));
    return [...others.map(([, field]) => field), ...(enters ? [{ name: own?.name ?? "", value: enters }] : [])];
  }

  private newId(): string {
    return `s${this.options.epoch}.${++this.count}`;
  }

  private digest(text: string): string {
    return this.describer.digest(text);
  }

  private pictureOf({ place }: Subject): Submission["picture"] {
    const { lastScreenshot } = this.options.observer;
    if (!lastScreenshot) return undefined;
    const { screenshot, url, scroll } = lastScreenshot;
    if (place?.url !== url) return { screenshot };
    const [left, top, right, bottom] = place.box;
    return { screenshot, box: [left - scroll.x, top - scroll.y, right - scroll.x, bottom - scroll.y] };
  }
}

const formKeysOf = ({ setting }: Subject) => (setting?.fields ?? []).filter(({ place }) => place).map(({ key }) => key);

const pressOf = ({ control, about }: Action) => `${control} ${about}`;

const unticks = ({ role, setting }: Subject) =>
  role === "checkbox" &&
  setting?.row !== undefined &&
  setting.fields.some(({ place, value }) => place === "control" && value);
