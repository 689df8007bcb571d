// What the loop asks of the browser and the store when it wants to know what a site did with a submission.
import type { BrowserAction } from "../actions.js";
import type { Ref } from "../journal/identity.js";
import type { PastWrite, Receipt, Repeat, Settlement } from "../journal/writes.js";
import type { Looked } from "../requests.js";
import type { CallResult } from "../call-result.js";

/** A write whose record is looked for. */
export interface Sought {
  id: string;
  /** The values that identify its submission, in the store. */
  marks: Ref;
  /** Which of the chosen rows it is for, if its submission sent one request for each. */
  record?: string;
  /** The same for the submissions of one control to one endpoint. */
  kind: string;
  /** The id of its submission, and the lease under which that was made. */
  by: string;
  epoch: number;
  /** The task that made it, if that is another task. */
  task?: string;
  /** Its action only entered text. Nothing is counted for that, so any control's record might be taken for its own. */
  typed?: true;
  /** The write holds neither a value nor the record, as a count of clicks or the last step of a wizard may. */
  holdsNothing?: true;
  /** The site has answered it and has not refused it, so the loop is not waiting to hear what became of it. */
  answered?: true;
  /** It is sought only to learn whether the pages list its kind. */
  sample?: "always" | "unless proven";
  /** The task's other submissions whose record might be taken for this one's. `isLastStep`: it did not lead up to this one. */
  rivals: (Pick<Sought, "marks" | "record"> & { isLastStep?: true })[];
}

/** For a browser that has not been opened yet, `checkpoint` has the task's logins. */
interface WithLogins {
  checkpoint: Ref | null;
}

export interface SeekInput extends WithLogins {
  sought: Sought[];
}

export interface Finding {
  id: string;
  receipt?: Receipt;
  listedBy?: string[];
  /** A page that is known to list such submissions was read to its end, and has nothing new that resembles this one. */
  absent?: true;
  /** Nothing has been found, but a page that lags may yet show it. */
  mayCome?: true;
  /** A record has been found that may be another submission's. */
  contested?: true;
  looked: Looked[];
}

export interface Findings {
  findings: Finding[];
  tookMs: number;
  /** How long to keep looking at a page that lags. */
  waitMs: number;
  /** The owner's word on how late the site can be. */
  resendIfAbsentMs?: number;
}

/** With `opens`, this opens a second tab for a look at that write. Otherwise it runs `actions` in that tab. */
export interface BrowseInput extends WithLogins {
  step: number;
  opens?: Sought;
  actions: BrowserAction[];
}

export interface Browsed {
  results: CallResult[];
  observation: Ref;
  url: string;
  /** For the first call: the submission and the task, in words for the model. */
  about?: string;
}

export interface QuoteInput {
  quote: string;
  /** The writes that the quote may be for. */
  sought: Sought[];
  /** The quote is from the second tab. */
  aside?: true;
}

export type QuoteVerdict = { id: string; receipt: Receipt } | { refusal: string };

/** How a doubt was settled. */
export interface Settled {
  settlement: Settlement;
  /** Present if it arrived. */
  receipt?: Receipt;
}

/** The names under which the audit trail lists who settled a doubt, if it was not a person. */
export const SETTLERS = { page: "a receipts page", model: "the model's quote", hook: "the reconcile hook" };

export interface SettledOnPage extends Settled {
  earlier: PastWrite;
  settlement: "arrived" | "resend";
  by: string;
}

export type Wait = (ms: number) => Promise<void>;

/**
 * `savesNothing`: the write may go again, and nothing is missed without it. `withdrawn`: the person took the browser
 * over, or the doubt was settled meanwhile.
 */
export type RepeatAnswer = Settlement | "savesNothing" | "withdrawn";

/** What goes with a question to a person. */
export interface Inquired {
  looked: Looked[];
  /** Runs while the person thinks. If it settles the doubt, the request is withdrawn. Its `wait` throws once the request is over. */
  meanwhile?: (wait: Wait) => Promise<Settled | undefined>;
}

/** Those that need the browser give undefined if it was lost meanwhile. @experimental */
export interface ReceiptSteps {
  /** Asks the store whether anybody has settled the doubt meanwhile, and then asks the agent's hook. */
  reconcile(repeat: Repeat): Promise<Settled | { looked: Looked[] }>;
  /** Reads the receipts pages once. */
  seek(input: SeekInput): Promise<Findings | undefined>;
  browse(input: BrowseInput): Promise<Browsed | null | undefined>;
  checkQuote(input: QuoteInput): Promise<QuoteVerdict | undefined>;
  /** Tells the store and the audit trail of a doubt that a page has settled. */
  record(settled: SettledOnPage): Promise<void>;
  wait: Wait;
}
