import { clip } from "../base/text.js";
import type { Subject } from "../browser/in-page/subject.js";
import type { WriteCause } from "../loop/journal/writes.js";
import type { Artifacts } from "../store/store.js";
import type { PageObserver } from "./page-observer.js";

/** Remembers the last action, which is what the next write is taken to be about. */
export class LastAction {
  private last: { subject: Subject; action: string; loginForm: boolean; picture: WriteCause["picture"] } | undefined;
  /** The action whose one sign-in has been sent. */
  private signedIn: string | undefined;
  private actions = 0;
  /** The last action that led to a write was in a form of a name and a password. */
  private afterPassword = false;
  /** A sign-in has been sent, and only one-time codes have been entered since. */
  private afterSignIn = false;

  constructor(
    private readonly artifacts: Artifacts,
    private readonly epoch: number,
    private readonly redact: (text: string) => string,
    /** A screenshot is not taken for each action, so a write is shown with the last one that the model saw. */
    private readonly observer: Pick<PageObserver, "lastScreenshot">,
  ) {}

  get control(): string | undefined {
    return this.last?.subject.control;
  }

  /** A sign-in is one request. Whatever else follows the same action is a write like any other. */
  takeSignIn(): boolean {
    if (!this.last?.loginForm || this.signedIn === this.last.action) return false;
    this.signedIn = this.last.action;
    this.afterSignIn = true;
    return true;
  }

  /** Returns a function to call if the action does not take place after all. */
  begin(subject: Subject): () => void {
    const { last } = this;
    const loginForm = subject.login === "password" || (subject.login === "code" && this.afterPassword);
    if (!subject.login) this.afterPassword = false;
    if (subject.login !== "code") this.afterSignIn = false;
    this.last = { subject, action: `${this.epoch}.${++this.actions}`, loginForm, picture: this.pictureOf(subject) };
    return () => (this.last = last);
  }

  /** Stores the subject, so that a person who is asked about the write can be shown what it was for. */
  async current(): Promise<WriteCause | undefined> {
    if (!this.last) return undefined;
    const { subject, action, loginForm, picture } = this.last;
    this.afterPassword = loginForm;
    const values = subject.values === undefined ? {} : { values: this.artifacts.digest(subject.values).slice(0, 16) };
    const redactTexts = (_: string, value: unknown) => (typeof value === "string" ? this.redact(value) : value);
    const [stored, details] = await Promise.all([
      this.artifacts.put(Buffer.from(this.redact(subject.text))),
      subject.details && this.artifacts.put(Buffer.from(JSON.stringify(subject.details, redactTexts))),
    ]);
    return {
      action,
      control: clip(this.redact(subject.control), 80),
      subject: stored,
      details,
      ...values,
      ...(loginForm && { loginForm }),
      ...(subject.login === "code" && this.afterSignIn && { secondFactor: true }),
      picture,
    };
  }

  private pictureOf({ place }: Subject): WriteCause["picture"] {
    if (!this.observer.lastScreenshot) return undefined;
    const { screenshot, url, scroll } = this.observer.lastScreenshot;
    if (place?.url !== url) return { screenshot };
    const [left, top, right, bottom] = place.box;
    return { screenshot, box: [left - scroll.x, top - scroll.y, right - scroll.x, bottom - scroll.y] };
  }
}
