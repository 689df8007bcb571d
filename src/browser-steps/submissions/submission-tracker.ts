import { comparable, idsIn } from "../../base/text.js";
import type { Entry, Matter } from "../../browser/context/entry.js";
import type { PressQueue, QueuedPress, Stored } from "../../browser/context/queued-press.js";
import type { Cause, RequestSource } from "../../browser/gate/gate-hooks.js";
import { withSubmitter, type RequestIdentity } from "../../browser/gate/request-identity.js";
import { isSignInAddress } from "../../browser/gate/sign-in-address.js";
import type { Subject } from "../../browser/in-page/subject.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Submission } from "../../loop/journal/identity.js";
import type { ActionOptions, InputKind } from "../../tools/handler.js";
import type { PageObserver } from "../page-observer.js";
import type { Arrival } from "../receipts/next-page.js";
import type { ReceiptOf } from "../receipts/receipt-watch.js";
import { pressOf, pressThatOffered, type Action } from "./action.js";
import { digested } from "../../browser/context/likeness.js";
import { Causes } from "./causes.js";
import { Describer, type DescriberOptions } from "./describer.js";
import { Paging } from "./paging.js";
import { queuedAmong, restoredPress, waitingTwinOf } from "./queued-presses.js";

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

/** Remembers the latest actions in one browser, with the values and the record of each. */
export class SubmissionTracker implements PressQueue {
  private readonly entry: Entry;
  private readonly describer: Describer;
  private readonly causes: Causes;
  private readonly paging = new Paging();
  private actions: Action[] = [];
  /** The actions since the last checkpoint. */
  private unsaved: Action[] = [];
  private count = 0;
  /** The last action in a form of a name and a password, if only one-time codes have been entered since. */
  private password: { action: string; signedIn: boolean } | undefined;

  constructor(private readonly options: TrackerOptions) {
    this.entry = options.entry;
    this.describer = new Describer(options, () => this.actions);
    this.causes = new Causes(options, this.describer);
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
      likeness: matter.likeness && digested(matter.likeness, occasion, (text) => this.digest(text)),
      site: URL.parse(setting?.address ?? (opens || tab.url()))?.origin ?? "",
      place: { tab, documents: tab.documents, url: tab.url() },
      shown: new Set([...(setting?.shownIds ?? []), ...valueIds]),
      inForm: setting?.shownValues,
      isPassive: enters !== undefined || (!kind.commands && PASSIVE_ROLES.test(subject.role ?? "")),
      entered: this.enteredFor(subject, enters),
      unticks: unticks(subject),
      maySignIn: login === "code" ? isCode : login !== undefined,
      step: this.options.step(),
      picture: this.pictureOf(subject),
      followsUp: pressThatOffered(subject, this.actions),
      ...(kind.byPerson && { byPerson: true }),
      ...((kind.replaying?.again || kind.paging?.isProven) && { replaysRepeat: true }),
    };
    // A double click on a row opens it, and anywhere else it is two presses.
    const twins = Array.from({ length: action.isPassive ? 0 : Math.min(presses, MAX_PRESSES) - 1 }, () => {
      return { ...action, id: this.newId(), requests: [] };
    });
    const all = [...this.actions, ...twins, action];
    const queued = all.slice(0, -REMEMBERED_ACTIONS).filter(({ inStorage }) => inStorage);
    this.actions = [...queued.slice(-REMEMBERED_ACTIONS), ...all.slice(-REMEMBERED_ACTIONS)];
    this.unsaved = [...this.unsaved.filter((each) => this.actions.includes(each)), action];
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

  /** An equal press that still waits in the page's outbox. */
  waitingTwinOf(action: Action): Action | undefined {
    return waitingTwinOf(action, this.actions);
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
    delete last.likeness;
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
    return this.causes.ofRequest(request, source, this.actions);
  }

  /** For an action that is journaled itself. */
  causeOfAction(action: Action, page: URL): Cause {
    return this.causes.ofAction(action, page);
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

const unticks = ({ role, setting }: Subject) =>
  role === "checkbox" &&
  setting?.row !== undefined &&
  setting.fields.some(({ place, value }) => place === "control" && value);
