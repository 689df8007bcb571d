import type { Action } from "../loop/actions.js";
import { signatureOf } from "../loop/repeat-detector.js";
import type { Briefing } from "../loop/steps.js";

/**
 * After a failure or a warning, asks the model several times, and follows the first action that most replies share.
 * @experimental
 */
export class ConfidenceGate {
  constructor(private readonly samples = 3) {}

  isHard({ results, nudged }: Pick<Briefing, "results" | "nudged">): boolean {
    return nudged === true || results.some(({ ok, stopped }) => !ok && stopped !== "not_run");
  }

  /** The earliest reply whose first action most replies share. The promise rejects only if every sample fails. */
  async vote<Reply>(sample: () => Promise<Reply>, firstAction: (reply: Reply) => Action | undefined): Promise<Reply> {
    const settled = await Promise.allSettled(Array.from({ length: this.samples }, sample));
    const ballots = settled.flatMap((each) => {
      return each.status === "fulfilled" ? { reply: each.value, choice: choiceOf(firstAction(each.value)) } : [];
    });
    const votes = (choice: string) => (choice ? ballots.filter((ballot) => ballot.choice === choice).length : 0);
    const [winner] = ballots.toSorted((a, b) => votes(b.choice) - votes(a.choice));
    if (winner) return winner.reply;
    throw (settled[0] as PromiseRejectedResult).reason;
  }
}

/** What a reply votes for. Free text is left out, since no two replies word it alike. */
function choiceOf(action: Action | undefined): string {
  if (!action) return "";
  if (action.type === "terminate") return action.status;
  return /^(fold|askHuman|sendAgain|confirmWrite|delegate|writeState)$/.test(action.type)
    ? action.type
    : signatureOf(action);
}
