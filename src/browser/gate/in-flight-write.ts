import { clip } from "../../base/text.js";
import { labelOf, UNSEEN_ACTION, type Unheard, type Write, type WriteEnding } from "../../loop/journal/writes.js";
import type { Rpc } from "./answers/parts.js";
import type { Cause } from "./gate-hooks.js";

const LISTED_PROBLEMS = 5;

/** The proxy's watch over one write, from the moment it is let go. */
export interface WriteWatch {
  stop: () => void;
  /**
   * Undefined unless no byte of the write has left, and none that the browser has handed over still can. Ask only when
   * the browser has given the request up, or the proxy is closed.
   */
  proveUnsent?: () => { why: string } | undefined;
}

/** A write from the moment it is paused until it has ended. */
export interface InFlightWrite extends Pick<Write, "holds" | "endpoint" | "request" | "record" | "mayRead"> {
  id: string;
  /** With its secrets taken out. */
  shown: Pick<Write, "method" | "url" | "operation">;
  since: number;
  /** The id of its submission. Absent for a background write. */
  by?: string;
  /** Its submission only entered text, and it holds the whole of that text or a part. */
  typed?: "whole" | "part";
  signIn?: boolean;
  networkId?: string;
  tab?: object;
  /** It loads a page, as a form's request does. */
  isPage?: boolean;
  proposing?: boolean;
  /** The step of its action, if it was dropped in a later one. */
  triedIn?: number;
  status: number | null;
  /** When its first response came. */
  answeredAt?: number;
  /** The site has answered with a redirect, and the page that this leads to is being loaded. */
  redirected?: true;
  /** The page gave it up after its answer had begun to come. */
  abandoned?: true;
  held?: true;
  /** It waits for the answer to an earlier write, or for the reading of a receipts page. */
  waiting?: boolean;
  /** A person's answer, if it was held. */
  answer?: { refusal?: string };
  /** The digest of its proposal, if it needs approval. */
  proposed?: string;
  /** It went by the model's `send_again`. */
  again?: true;
  /** If it was dropped as a repeat: why, what the model can do, and whether the page had sent it by itself. */
  dropped?: { why: string; advice?: string; copy?: true };
  /** The journal has no entry for it, and need not hear how it ended. */
  unrecorded?: boolean;
  /** What the journal must know of it, for as long as it may have no entry there. */
  unheard?: Unheard;
  /** Set once it has been let go. */
  stopWatching?: () => void;
  proveUnsent?: WriteWatch["proveUnsent"];
  rpc?: Rpc;
  noteAnswer?: Cause["noteAnswer"];
  /** Set while the body of its answer is being read. It ends the write by the answer's status alone. */
  stopReading?: () => void;
  ending?: WriteEnding;
  /** The dialog that was open when its answer came. */
  answeredBehind?: object;
}

/** What went wrong with the writes of an action, in sentences for the model. What a page does by itself is left out. */
export function problemsOf(writes: readonly InFlightWrite[]): string[] {
  const holding = new Set(writes.filter(({ holds }) => holds).map(({ by }) => by));
  // A page's tries of one request may each have another address. They must not crowd out the other requests.
  const isFirstTry = (write: InFlightWrite) =>
    !write.dropped ||
    write === writes.find((each) => each.request === write.request && each.ending?.why === write.ending?.why);
  const problems = writes
    .filter(isFirstTry)
    .flatMap(({ shown, ending, by, holds, signIn, dropped, proposed, typed, triedIn }) => {
      if (!ending || ending.cancelled || ending.outcome === "answered" || shown.method === UNSEEN_ACTION) return [];
      const carries = signIn || (by !== undefined && (holds !== undefined || !holding.has(by)));
      if (ending.outcome === "in_doubt") return carries ? `${labelOf(shown)} is in doubt.` : [];
      // A page's own retry may fall into the time of typing, which has worked all the same.
      if (typed && dropped?.copy) return [];
      if (!carries && (dropped?.copy || (by === undefined && !proposed))) return [];
      const whose = triedIn === undefined ? "" : ` This is the one that you tried in step ${triedIn}.`;
      // The page may have given it up while it was being judged.
      const why = dropped?.advice ? dropped.why : ending.why;
      return `${labelOf(shown)} was not sent: ${why}.${whose}${dropped?.advice ? ` ${dropped.advice}` : ""}`;
    });
  const distinct = [...new Set(problems)].map((problem) => clip(problem, 2000));
  const more = distinct.length - LISTED_PROBLEMS;
  return [...distinct.slice(0, LISTED_PROBLEMS), ...(more > 0 ? [`${more} more writes met the same.`] : [])];
}
