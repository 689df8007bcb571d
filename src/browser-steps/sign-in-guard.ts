// Sees whether a site accepts a sign-in with one of the task's secrets. It goes by the answer and the form, and by no words.
import { ignoreErrors } from "../base/ignore-errors.js";
import { PageError } from "../browser/cdp/errors.js";
import type { InFlightWrite } from "../browser/gate/in-flight-write.js";
import { isSignInAddress } from "../browser/gate/sign-in-address.js";
import type { BrowserAction } from "../loop/actions.js";
import type { ActionCheck, Outcome } from "../tools/handler.js";
import { lookAt, sequelOf, signInFormOf, type SignInForm } from "./sign-in-form.js";
import type { SubmissionTracker } from "./submissions/submission-tracker.js";

/** What all tasks know of their logins. Each is named by its secret. */
export interface SignIns {
  /** Throws if the login is paused. @param isCorrected the task has changed the user name since it was refused */
  check(name: string, isCorrected?: boolean): Promise<void>;
  /** As `check`, and then runs `signIn` while no other task signs in with that login. */
  inTurn<T>(name: string, isCorrected: boolean, signIn: () => Promise<T>): Promise<T>;
  refused(name: string, host: string): Promise<void>;
  /** The form that was refused is gone, so the site may only have been slow. */
  left(name: string): Promise<void>;
  accepted(name: string): Promise<void>;
}

const maySubmit = (action: BrowserAction) =>
  /^(click|doubleClick|mouseUp|keyPress)$/.test(action.type) ||
  (action.type === "type" && /^[\r\n]+$/.test(action.text));

export class SignInGuard {
  /** A secret has been typed, so a page may have it in a password field. */
  isArmed = false;
  /** The form that was last refused, how often that has happened, and whether the page has since moved on from it. */
  private refusal: { form: SignInForm; times: number; isLeft?: true } | undefined;

  constructor(
    private readonly signIns: SignIns,
    private readonly tracker: Pick<SubmissionTracker, "last">,
  ) {}

  readonly guard: ActionCheck = async (action, context, next) => {
    const outcome = await this.check(action, context, next);
    const { refusal } = this;
    if (refusal && !refusal.isLeft && (await lookAt(context.tab, refusal.form)) !== "asks again") {
      refusal.isLeft = true;
      await ignoreErrors(this.signIns.left(refusal.form.secret));
    }
    return outcome;
  };

  private readonly check: ActionCheck = async (action, { tab, tabs, byPerson }, next) => {
    if (!this.isArmed || byPerson || tab.dialog || !maySubmit(action)) return next();
    const form = await signInFormOf(tab);
    if (!form) return ((this.isArmed = false), next());
    const { refusal, signIns } = this;
    const { secret: name, others } = form;
    const signIn = async (): Promise<Outcome> => {
      const since = performance.now();
      const outcome = await next();
      const answers = tabs.gate.endedSince(since).filter((write) => this.isSignIn(write));
      const [{ shown } = { shown: undefined }] = answers;
      if (!shown) return outcome;
      const sequel = await sequelOf(tab, form);
      if (sequel === "asks for a code" || (sequel !== "asks again" && !answers.some(({ ending }) => ending?.refused))) {
        if (refusal) await ignoreErrors(signIns.accepted(name));
        this.refusal = undefined;
        return outcome;
      }
      this.refusal = { form, times: (refusal?.times ?? 0) + 1 };
      await ignoreErrors(signIns.refused(name, URL.parse(shown.url)?.host ?? ""));
      return {
        ...outcome,
        text: `${outcome.text} The site has not accepted the sign-in so far. It cannot be tried again with the same values.`,
      };
    };
    return signIns
      .inTurn(name, refusal?.times === 1 && refusal.form.others !== others, signIn)
      .catch((error: unknown) => {
        if (error instanceof PageError) return { ok: false, text: error.message, blocked: true };
        throw error;
      });
  };

  private isSignIn({ signIn, shown, ending, by, holds }: InFlightWrite): boolean {
    const [url, { login } = { login: undefined }] = [URL.parse(shown.url), this.tracker.last?.subject];
    const isSentByForm = (login === "password" || login === "half") && holds === "values";
    const isNamed = by !== undefined && url !== null && isSignInAddress({ url, operation: shown.operation });
    return ending?.outcome === "answered" && (signIn === true || isNamed || isSentByForm);
  }
}
