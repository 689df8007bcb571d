import { clip } from "../../base/text.js";
import type { Cause } from "../../browser/gate/gate-hooks.js";
import type { Submission } from "../../loop/journal/identity.js";
import type { Artifacts } from "../../store/store.js";
import type { ReceiptWatch } from "../receipts/receipt-watch.js";
import type { Action } from "./action.js";

export interface DescriberOptions {
  artifacts: Artifacts;
  redact: (text: string) => string;
  counter?: ReceiptWatch;
}

/** Tells the journal what an action was, with its secrets taken out. */
export class Describer {
  /** @param latest gives the latest actions, oldest first */
  constructor(
    private readonly options: DescriberOptions,
    private readonly latest: () => readonly Action[],
  ) {}

  /** @param mayChange it may be more than a read */
  submissionOf(action: Action, mayChange: boolean): NonNullable<Cause["submission"]> {
    const stored = () =>
      (action.stored ??= this.store(action, mayChange)).catch((error: unknown) => {
        delete action.stored;
        throw error;
      });
    return { id: action.id, control: this.controlOf(action), stored, outline: () => this.outlineOf(action) };
  }

  /** Stores the subject, so that a person who is asked about the write can be shown what it was for. */
  private async store(action: Action, mayChange: boolean): Promise<Submission> {
    const { artifacts, redact, counter } = this.options;
    const { subject, picture } = action;
    const redactTexts = (_: string, value: unknown) => (typeof value === "string" ? redact(value) : value);
    const isTyping = action.typed !== undefined;
    const [text, details, marks] = await Promise.all([
      artifacts.put(Buffer.from(redact(subject.text))),
      subject.details && artifacts.put(Buffer.from(JSON.stringify(subject.details, redactTexts))),
      isSignInForm(action) ? {} : counter?.describe(action, mayChange && !isTyping, this.linesUpTo(action)),
    ]);
    return { ...this.outlineOf(action), subject: text, details, picture, ...marks };
  }

  /** What is known of a submission with no help from the store. */
  private outlineOf(action: Action): Submission {
    const { redact, counter } = this.options;
    const { id, step, site, about, byPerson, replaysRepeat, followsUp, form, likeness } = action;
    const flags = {
      form,
      likeness,
      byPerson,
      replaysRepeat,
      followsUp,
      ...(action.typed !== undefined && { typed: true as const }),
    };
    const identity = isSignInForm(action) ? {} : counter?.identify(action);
    return { id, step, site: redact(site), control: this.controlOf(action), about, subject: "", ...identity, ...flags };
  }

  /** Newest first. */
  private linesUpTo(action: Action): string[] {
    const latest = this.latest();
    const actions = [action, ...latest.slice(0, Math.max(0, latest.indexOf(action))).reverse()];
    return [...new Set(actions.flatMap(({ subject }) => subject.setting?.lines ?? []))];
  }

  controlOf({ control }: Action): string {
    return clip(this.options.redact(control), 80);
  }

  digest(text: string): string {
    return this.options.artifacts.digest(text).slice(0, 16);
  }
}

/** A form that asks only for a name is more often a record's than a sign-in's. */
const isSignInForm = ({ maySignIn, subject }: Action) => maySignIn && subject.login !== "half";
