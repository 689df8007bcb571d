// A task does not succeed while a change that it made is in doubt or was refused.
import type { BrowserDriver } from "../browser-driver.js";
import type { Journal } from "../journal/journal.js";
import { acceptedBeside, decides } from "../journal/outcomes.js";
import { stepOf, type PastWrite } from "../journal/writes.js";
import { messages, notRun } from "../messages.js";
import type { LoopState } from "../state.js";
import type { CallResult } from "../call-result.js";
import type { Steps } from "../steps.js";
import { TaskFailure } from "../task-failure.js";
import type { Ending } from "../task.js";
import type { Inquiry } from "./inquiry.js";
import { receiptMessages } from "./messages.js";

/** How long a `finish` waits for the answer to a write that is still out, before that counts as a doubt. */
const ANSWER_WAIT_MS = 60_000;
const PAUSE_MS = { first: 250, longest: 5000 };
const REMEMBERED_WARNINGS = 200;

/** Stands between the model's `finish` with success and the end of a task, or of a helper's part. */
export class FinishRule {
  constructor(
    private readonly state: LoopState,
    private readonly journal: Journal,
    private readonly steps: Steps,
    private readonly driver: BrowserDriver,
    private readonly inquiry: Inquiry,
  ) {}

  /**
   * Settles each doubt, and then looks for refusals. Gives the call's result if the model must go on, or the ending of
   * a model that has insisted. Undefined if nothing stands in the way.
   * @param said the model's own account
   * @param outcome a named outcome, which accounts for a refusal but not for a doubt
   * @throws TaskFailure if a doubt could not be settled
   */
  async check(said: string, outcome?: string): Promise<CallResult | Ending | undefined> {
    const { state, journal } = this;
    for (let waited = 0; ;) {
      // A page may send something while a doubt is being settled, or as it is restored afterwards.
      waited = await this.awaitAnswers(waited);
      const [doubt] = journal.unknown();
      if (!doubt) break;
      const question = journal.doubtAbout(doubt);
      const settled = await this.inquiry.settle(question);
      state.stale = true;
      if (settled === "stale") continue;
      if (settled === "withdrawn") return notRun(messages.steppedIn);
      if (settled.settlement === "stop")
        throw new TaskFailure("in_doubt", receiptMessages.unsettled(journal.unknown(), said));
      journal.settle(question, settled.settlement, settled.receipt);
    }
    const helper = state.parents.at(-1);
    if (!helper) await this.inquiry.verify();
    const unmet = journal.unmet().filter((past) => stepOf(past) >= (helper?.firstStep ?? 0));
    return unmet.length > 0 && outcome === undefined ? this.object(unmet, said) : undefined;
  }

  /** Takes and returns how long this `finish` has waited in all. */
  private async awaitAnswers(waited: number): Promise<number> {
    const { state, journal, steps, driver } = this;
    const isOut = ({ entry }: PastWrite) => entry.state === "sent";
    await this.lookAtAnswers();
    for (let pause = PAUSE_MS.first; waited < ANSWER_WAIT_MS && journal.unknown().some(isOut);) {
      await steps.receipts?.wait(pause);
      [waited, pause] = [waited + pause, Math.min(pause * 2, PAUSE_MS.longest)];
      state.stale = true;
      await driver.look();
      if (!journal.unknown().some(isOut)) await this.lookAtAnswers();
    }
    journal.stopWaiting();
    return waited;
  }

  /** An answer that came while the model thought, or during the last look, has a page that nobody has seen yet. */
  private async lookAtAnswers(): Promise<void> {
    const isUnseen = (past: PastWrite) => decides(past) && past.entry.state === "answered" && !past.entry.seen;
    this.state.stale ||= this.journal.all().some(isUnseen);
    await this.driver.look();
  }

  /** Each model is told once of each record, however often the site refuses it. */
  private object(unmet: PastWrite[], said: string): CallResult | Ending {
    const { state } = this;
    const { warned = [] } = state;
    const who = state.parents.at(-1)?.firstStep ?? "";
    const keyOf = ({ entry, submission }: PastWrite) =>
      [who, submission?.control, submission?.names, entry.record].join(" ");
    const fresh = [...new Set(unmet.slice(-REMEMBERED_WARNINGS).map(keyOf))].filter((key) => !warned.includes(key));
    if (fresh.length === 0) return refusedEnding(unmet, said);
    state.warned = [...warned, ...fresh].slice(-2 * REMEMBERED_WARNINGS);
    const all = this.journal.all();
    const accepted = new Set(unmet.slice(-REMEMBERED_WARNINGS).flatMap((past) => acceptedBeside(past, all)));
    return { ok: false, text: receiptMessages.unmet(unmet, [...accepted]) };
  }
}

function refusedEnding(unmet: PastWrite[], said: string): Ending {
  return { status: "failure", reason: "refused", result: receiptMessages.refused(unmet, said) };
}

/**
 * The same rule once more, when the browser has been given back. It catches a write that a timer sent after the
 * model's `finish`, and a loop of the user's own.
 */
export function borneOut(ending: Ending, journal: Journal): Ending {
  const [unknown, unmet] = [journal.unknown(), journal.unmet()];
  if (ending.reason === "refused" && unmet.length === 0)
    return { ...ending, result: `${ending.result} ${receiptMessages.acceptedSince}` };
  if (ending.status !== "success") return ending;
  if (unknown.length > 0)
    return { status: "failure", reason: "in_doubt", result: receiptMessages.unsettled(unknown, ending.result) };
  return unmet.length > 0 && ending.outcome === undefined ? refusedEnding(unmet, ending.result) : ending;
}
