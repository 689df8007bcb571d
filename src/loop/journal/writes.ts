import type { Ref, RequestKeys, Submission } from "./identity.js";

/** The method under which the journal lists an action that needed approval, or whose traffic the gate could not see. */
export const UNSEEN_ACTION = "ACT";

/** The method under which it lists a call of one of the user's tools. */
export const TOOL_CALL = "TOOL";

/** A request that is paused at the gate, as the journal is told of it. */
export interface Write extends RequestKeys {
  id: string;
  /** The lease under which it was made. */
  epoch: number;
  step: number;
  /** When it was paused. */
  at: string;
  /** When it came before the journal, if it had been held or had waited since it was paused. In ms since 1970. */
  judged?: number;
  method: string;
  /** Redacted. */
  url: string;
  operation?: string;
  /** Absent for a background write, which no action caused. */
  submission?: Submission;
  /** What the request holds of its submission: a value that was entered, or else an id of the record that it acts on or has just made. */
  holds?: "values" | "record";
  /** All that it holds is the id of a record that its submission has just made. */
  forNewRecord?: true;
  /** How many of those values it holds. */
  values?: number;
  /**
   * It is an RPC call on a site that reads by such calls, and it may be one of those reads. `passive`: it follows
   * typing or a click on a field or a row, or is a call that has followed such a thing. `bare`: it follows a button,
   * and holds nothing.
   */
  mayRead?: "passive" | "bare";
  /** A command has caused it, and its protocol says that it changes something, as a GraphQL mutation does. */
  changes?: true;
  /** It is the one request from a sign-in form to a sign-in address. */
  signIn?: true;
  /** The browser is loading the result of an earlier POST again. */
  reload?: true;
  /** It is no write yet, but an action that is about to be made, and that has sent or queued something before. */
  intended?: true;
  /** For such an action: an equal press that the page still has in web storage. `isListed`: it has tried to send that in a list. */
  queued?: { step: number; isListed: boolean };
  /** It lists the entries of two equal presses, of which only one may be wanted. `as before`: so did the last press's, and this one has added nothing. */
  doubled?: "anew" | "as before";
  /** An action whose effects may leave by a way that the gate cannot see. */
  unseen?: true;
  /** The page has made this very request for this submission before. */
  retry?: true;
  /** The page has been trying this very request by itself, so it may only have fallen into the time of its action. */
  mayBeOldTry?: true;
  /** An earlier press sent this and failed, so it may be the page's first retry, with the new press's own still to come. */
  followsFailure?: true;
  /** Its action only entered text, and it holds the whole of that text or a part. */
  typed?: "whole" | "part";
  /** Its action had ended before it was made, so no call's result will tell of it. */
  late?: true;
  /** Its action was made in an earlier browser, whose page had put it in web storage. */
  restored?: true;
  /** The journal has found it to be another try of its submission's write, which the browser could not tell. */
  traced?: true;
  /** It has waited as long as it may for the answer to an earlier write. */
  waited?: true;
  /** It may go only with a grant for just this. */
  proposal?: Proposed;
  /** The same submission by another task, if the store remembers one. An entry keeps it only if it was held for that. */
  elsewhere?: PastWrite;
}

/** A request that holds a submission's values or record, and of which the journal may have no entry. */
export type Unheard = RequestKeys & Pick<Write, "at" | "holds" | "values" | "typed"> & { by: string; control?: string };

/** A proposal, as the journal knows it. */
export interface Proposed {
  /** Of the action and its form, or of the request. */
  digest: string;
  /** For a request that an action caused, the digest of the form around that action. */
  context?: string;
  /** Each thing that a grant binds, in the store. A grant without it goes by the two digests. */
  bound?: Ref;
  /** Some of those are values that the page does not show, and may be tokens. */
  mayHaveTokens?: true;
  summary: string;
  stored: Ref;
  /** The browser as it stood at that moment. */
  saved?: { checkpoint: Ref; downloads?: Ref };
}

/** An approval that has not been used. */
export interface Grant extends Pick<Proposed, "digest" | "context" | "bound"> {
  request: string;
  /** The hidden fields and headers that were seen to be new at each load of the page. */
  tokens?: string[];
  endpoint: string;
  /** For an action that may be needed once more: the approval of the request that it made. It lapses with that one. */
  serves?: string;
}

export type WriteOutcome = "answered" | "in_doubt" | "blocked";

/** Evidence that a submission took effect. */
export interface Receipt {
  /** `page`: Perdure found it on a page. `model`: the model quoted it, and Perdure checked the quote. */
  by: "page" | "model" | "hook" | "person";
  /** Redacted, as `text` is. */
  url?: string;
  /** The record that shows the submission. */
  text?: string;
}

/** How a write came to an end. A later ending may add `seen` to an answer, or put an answer in doubt. */
export interface WriteEnding {
  id: string;
  outcome: WriteOutcome;
  /** The status of the first response. */
  status: number | null;
  why?: string;
  /** The site's answer says that it did nothing. */
  refused?: true;
  /** A fault kept it from leaving. */
  unsent?: true;
  /** The write itself, if the fault was in recording it, so that the journal may have no entry for it. */
  unrecorded?: Write;
  /** The reason that the answer gave, redacted and clipped. */
  error?: string;
  /** The page that followed the answer showed the submission's record. */
  receipt?: Receipt;
  /** Those of the submission's `names` that its receipt shows. The site knows the record by these. */
  listedBy?: string[];
  /** Typing caused it, and the page then gave it up, as a search box does. That makes it a background write. */
  cancelled?: true;
  /** The page that followed the answer has been read. */
  seen?: true;
  /** What that page showed. One ending of each submission has this. */
  followed?: string;
  /** What the page showed after the answer, and no longer showed when the model looked. */
  missed?: string;
  /** The ending only tells of this request, and its `id` is no entry's. */
  unheard?: Unheard;
}

export interface JournalEntry
  extends
    Omit<Write, "submission" | "waited" | "typed" | "traced">,
    Pick<WriteEnding, "refused" | "unsent" | "error" | "receipt" | "listedBy" | "cancelled" | "seen" | "missed"> {
  /** The id of its submission. */
  by?: string;
  /** `held`: paused for a person's answer. `sent`: let go, and not yet heard of. */
  state: "held" | "sent" | WriteOutcome;
  status: number | null;
  why?: string;
  /** For a write that is held or dropped as a repeat, the id of the earlier write. */
  repeats?: string;
  /** For a late write that was dropped, what the model can do. It is kept until the model has read it. */
  advice?: string;
  /** For a submission's write that was dropped as a repeat, how many answers there had been by then. */
  knew?: number;
  /** The submission that it was dropped for had sent nothing that held a value or a record. */
  knewBare?: true;
  /** In the store, for the first write of a submission: the last few of its other writes. */
  rest?: JournalEntry[];
  /** The ids of the submissions that have waited for its answer. It is empty if only a `finish` has. */
  awaitedBy?: string[];
  /** The ids of the later presses during which a request was dropped as the page's copy of this write. */
  stopped?: string[];
  /** It is another task's, and counts as a doubt only because that task has said nothing for long. It may still be at work. */
  overdue?: true;
  /** It was the journal's nth answer. */
  nth?: number;
  /** It was in doubt, and has been found to have arrived, or may be taken as not having arrived. */
  settled?: "arrived" | "absent";
  /** It did not take effect, and a later write for the same record has been accepted, or it saves nothing. */
  mended?: true;
  /** It was answered, and is in doubt only because its browser was gone before the next page was read. */
  lostUnseen?: true;
  /** It was taken as absent while it was still out, and the site then accepted it. */
  acceptedLate?: true;
  /** It was still out when the page was looked at, so that checkpoint may have it in the page's outbox. */
  outlastedLook?: true;
  /** How often the page has sent it again by itself after a success. */
  reissued?: number;
  /** The grant that it used up. */
  grant?: Grant;
  /** A tool call's idempotency key, if that is not its own id. */
  key?: string;
  /** The model has been told of the present state. */
  told?: true;
}

export interface SubmissionEntry extends Submission {
  /** The first request to hold its values. If none does, the first to hold its record, or else its first. */
  lead?: Pick<Write, "endpoint" | "request" | "holds"> & { shape?: string };
  /** The shapes of its first few requests that held nothing. Their entries may be forgotten long before it is. */
  bareShapes?: string[];
  /** The ids of the earlier submissions that it has been found to be the same as. */
  sameAs?: string[];
  /** A person has said that `request` repeats another task's write, which arrived. That holds whatever the store says. */
  arrivedElsewhere?: { request: string; earlier: PastWrite };
  /** The latest writes of other tasks that its own were held or refused for. The page's retries are compared with them too. */
  stoppedBy?: PastWrite[];
  /** The model has asked for it by `send_again`. */
  again?: true;
  /** It had `again`, until it was held for a different submission that turned out to have arrived. */
  wasAgain?: true;
  /** How many answers there had been when the model was refused. Its `send_again` says nothing about later ones. */
  knew?: number;
  /** That refusal named no write that held a value or a record, so `send_again` says nothing about such a write. */
  knewBare?: true;
  /** The requests for chosen records that the refusals named. `send_again` says nothing about another record. */
  knewRecords?: Pick<RequestKeys, "shape" | "record">[];
  /** It is not the submission that was refused, and has only this request in common with that one. */
  againOnly?: string;
  /** A different submission was held behind its doubt, and the model has not said yet that the two differ. */
  mayBeReworded?: true;
  followed?: string;
  /** The grant that let its action run. */
  grant?: Grant;
}

/** A write that the journal or the store has recorded, with its submission. */
export interface PastWrite {
  entry: JournalEntry;
  submission?: SubmissionEntry;
  /** The id of the task that made it, if that is another task. */
  task?: string;
  /** That task's submission is not the same as the one that is judged, but may be that one in other words. */
  alike?: true;
}

/** A write as the model, the transcript and the result show it. */
export interface WriteReport extends Pick<
  JournalEntry,
  "why" | "advice" | "signIn" | "settled" | "refused" | "error" | "receipt"
> {
  id: string;
  step: number;
  at: string;
  method: string;
  url: string;
  operation?: string;
  status: number | null;
  outcome: WriteOutcome | "pending";
  /** For one in doubt, the control that led to it. */
  control?: string;
  /** The request whose approval let it go. */
  approval?: string;
  /** It carries no submission: it is a poll, a count of visits, or something else that the page sent by itself. */
  background?: true;
  /** It was not sent because it repeats an earlier write. */
  repeat?: true;
  /** What the page showed after the answer, if that page has been lost or has changed since. */
  followed?: string;
}

/** Writes, with the endings that the journal may not have heard yet. It must judge by what has really happened. */
export interface RecordWriteInput {
  writes: Write[];
  endings: WriteEnding[];
  /** Each write has been claimed in the store, under the submission that it names. */
  claimed?: true;
}

/** A submission, with the writes that carry it and have left the browser. */
export interface SentSubmission {
  submission: SubmissionEntry;
  entries: JournalEntry[];
}

/** The submissions of a running task that the store must know of, and the lease whose browser is open. */
export interface Remembered {
  submissions: SentSubmission[];
  epoch: number | null;
}

export type WriteVerdict =
  /**
   * `again`: it goes by the model's `send_again`. `background`: the journal takes it for the page's own. `traced`: it
   * takes it for another try of an earlier submission's write.
   */
  | { do: "send"; again?: true; background?: true; traced?: Pick<JournalEntry, "by" | "holds"> }
  /** A person is asked. The write applies again after their answer. */
  | { do: "hold"; for: "approval" | "doubt" }
  /** It is not recorded, and applies again when the earlier write has ended. */
  | { do: "wait"; until: string }
  /** It is not recorded, and applies again with these facts, so that it is claimed for the submission that it is of. */
  | {
      do: "trace";
      as: Pick<
        Write,
        "submission" | "endpoint" | "holds" | "values" | "record" | "target" | "mayRead" | "retry" | "mayBeOldTry"
      >;
    }
  /** `advice` is for the model. `copy`: the page sent it by itself. `unrecorded`: the journal has no entry for it. */
  | { do: "drop"; why: string; advice?: string; copy?: true; unrecorded?: true };

export type Settlement = "resend" | "arrived" | "stop";

/** A question about the write `earlier`. */
export interface Repeat {
  earlier: PastWrite;
  /** The write that is held because it may repeat the earlier one. Absent if the task is about to finish. */
  write?: PastWrite;
  /** The other writes of the earlier submission that the answer settles too. */
  alsoInDoubt: WriteReport[];
  /** The ids of its writes that had left by then, and whose outcome nobody had seen on the page. */
  unseen: string[];
}

/** The id of the request that puts a question to a person: the held write's, or else the doubt's own. */
export const requestIdOf = ({ earlier, write = earlier }: Repeat): string => write.entry.id;

/** Whether a write carries its submission, so that its outcome is the submission's. All others are background writes. */
export function carries({ entry, submission }: PastWrite): boolean {
  if (!submission || entry.cancelled) return false;
  if (entry.method === UNSEEN_ACTION || entry.holds || entry.changes) return true;
  return submission.lead?.holds === undefined;
}

export const isInDoubt = ({ state, settled }: JournalEntry): boolean => state === "in_doubt" && !settled;

/** Whether a write has changed the site, or may have. */
export function mayHaveArrived({ state, refused, settled }: JournalEntry): boolean {
  return state !== "held" && state !== "blocked" && !refused && settled !== "absent";
}

/** Notes the present time in a write that was paused over a second ago. */
export const judgedAt = (write: Write, now: number): Write =>
  now - Date.parse(write.at) > 1000 ? { ...write, judged: now } : write;

/** When a write came before the journal for the last time, and so when it left if it was let go. In ms since 1970. */
export const leftAt = ({ at, judged }: Pick<Write, "at" | "judged">): number => judged ?? Date.parse(at);

/** The step in which the model caused a write. */
export const stepOf = ({ entry, submission }: PastWrite): number => submission?.step ?? entry.step;

/** A write in a few words. */
export function labelOf({ method, url, operation }: Pick<Write, "method" | "url" | "operation">): string {
  if (method === UNSEEN_ACTION) return `the action on ${url} (${operation})`;
  return method === TOOL_CALL ? `the call of ${url}` : `${method} ${url}${operation ? ` (${operation})` : ""}`;
}
