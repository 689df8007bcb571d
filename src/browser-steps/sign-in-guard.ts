// Sees whether a site accepts a sign-in with one of the task's secrets. It goes by the answer and the form, and by no words.
import { setTimeout as sleep } from "node:timers/promises";
import { ignoreErrors } from "../base/ignore-errors.js";
import { PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { InFlightWrite } from "../browser/gate/in-flight-write.js";
import { isSignInAddress } from "../browser/gate/sign-in-address.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import type { BrowserAction } from "../loop/actions.js";
import type { ActionCheck, Outcome } from "../tools/handler.js";
import type { SubmissionTracker } from "./submissions/submission-tracker.js";

/** A page that has let the task in may take this long to put its form away. */
const FORM_GONE = { ms: 3000, everyMs: 150 };

/** What all tasks know of their logins. Each is named by its secret. */
export interface SignIns {
  /** Throws if the login is paused. @param isCorrected the task has changed the user name since it was refused */
  check(name: string, isCorrected?: boolean): Promise<void>;
  /** As `check`, and then runs `signIn` while no other task signs in with that login. */
  inTurn<T>(name: string, isCorrected: boolean, signIn: () => Promise<T>): Promise<T>;
  refused(name: string, host: string): Promise<void>;
  accepted(name: string): Promise<void>;
}

const maySubmit = (action: BrowserAction) =>
  /^(click|doubleClick|mouseUp|keyPress)$/.test(action.type) ||
  (action.type === "type" && /^[\r\n]+$/.test(action.text));

export class SignInGuard {
  /** A secret has been typed, so a page may have it in a password field. */
  isArmed = false;
  /** What else the form held when it was first refused, and how often it has been. */
  private refusal: { others: string; times: number } | undefined;

  constructor(
    private readonly signIns: SignIns,
    private readonly tracker: Pick<SubmissionTracker, "last">,
  ) {}

  readonly guard: ActionCheck = async (action, { tab, tabs, byPerson }, next) => {
    if (!this.isArmed || byPerson || tab.dialog || !maySubmit(action)) return next();
    const field = (await passwordsIn(tab)).find(({ template }) => template);
    const name = placeholdersIn(field?.template ?? "").find(({ kind }) => kind === "secret")?.name;
    if (!field || name === undefined) return ((this.isArmed = field !== undefined), next());
    const { refusal, signIns } = this;
    const signIn = async (): Promise<Outcome> => {
      const since = performance.now();
      const outcome = await next();
      const answers = tabs.gate.endedSince(since).filter((write) => this.isSignIn(write));
      const [{ shown } = { shown: undefined }] = answers;
      if (!shown) return outcome;
      if (!answers.some(({ ending }) => ending?.refused) && !(await keepsAsking(tab, field.control))) {
        if (refusal) await ignoreErrors(signIns.accepted(name));
        return outcome;
      }
      this.refusal = { others: field.others, times: (refusal?.times ?? 0) + 1 };
      await ignoreErrors(signIns.refused(name, URL.parse(shown.url)?.host ?? ""));
      return {
        ...outcome,
        text: `${outcome.text} The site has not accepted the sign-in so far. It cannot be tried again with the same values.`,
      };
    };
    return signIns
      .inTurn(name, refusal?.times === 1 && refusal.others !== field.others, signIn)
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

async function passwordsIn({ frames }: CDPTab) {
  return (
    await Promise.all(frames.known.map(async (frame) => (await unlessChanged(frame.call("passwordFields"))) ?? []))
  ).flat();
}

async function keepsAsking(tab: CDPTab, control: string): Promise<boolean> {
  for (const deadline = performance.now() + FORM_GONE.ms; !tab.dialog; await sleep(FORM_GONE.everyMs)) {
    if (!(await passwordsIn(tab)).some((field) => field.control === control)) return false;
    if (performance.now() >= deadline) return true;
  }
  return false;
}
