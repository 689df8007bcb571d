/** The address of a piece of content in the store. Equal content has equal addresses, so it doubles as a digest. */
export type Ref = string;

/** The method under which the journal lists an action that needed approval, or whose traffic the gate could not see. */
export const UNSEEN_ACTION = "ACT";

/** The method under which it lists a call of one of the user's tools. */
export const TOOL_CALL = "TOOL";

/** A request that is paused at the gate, as the journal is told of it. */
export interface Write {
  id: string;
  /** The lease under which it was made. */
  epoch: number;
  step: number;
  /** When it was paused. */
  at: string;
  method: string;
  /** Redacted. */
  url: string;
  /** The GraphQL or RPC operation. */
  operation?: string;
  /** Digest of method, origin, path and GraphQL or RPC operation. */
  endpoint: string;
  /** Digest of the whole URL and body. */
  request: string;
  /** The last action before it. Absent when a page that was just opened or restored sent it unprompted. */
  cause?: WriteCause;
  /** The browser is loading the result of an earlier POST again. */
  reload?: true;
  /** Its page hears no answer, and cannot be kept waiting for one. */
  beacon?: true;
  /** An approved action whose effects may also leave by a way that the gate cannot see. */
  unseen?: true;
  /** It may go only with a grant for just this. */
  proposal?: Proposed;
}

/** A proposal, as the journal knows it. */
export interface Proposed {
  /** Of all that a grant binds. */
  digest: string;
  /** For a request that an action caused, the digest of the form around that action. */
  context?: string;
  summary: string;
  stored: Ref;
  /** The browser as it stood at that moment. */
  saved?: { checkpoint: Ref; downloads?: Ref };
}

/** An approval that has not been used. */
export interface Grant extends Pick<Proposed, "digest" | "context"> {
  request: string;
  endpoint: string;
  /** For an action that may be needed once more: the approval of the request that it made. It lapses with that one. */
  serves?: string;
}

export interface WriteCause {
  /** Tells one action from the next. */
  action: string;
  /** The control in words, such as `button "Pay"`. */
  control: string;
  /** The visible text and values of the form, row or dialog around the control. */
  subject: Ref;
  /** The same, stored as `{ values, text }` for a person to read. */
  details?: Ref;
  /** Digest of the values alone, which stay the same when the page adds a message to the form. */
  values?: string;
  /** The form has just a name and a password, or is the code form after one. It may confirm a payment all the same. */
  loginForm?: true;
  /** The form asks for a one-time code, straight after a sign-in. A new browser may have to send that again. */
  secondFactor?: true;
  /** The write is the sign-in itself: the first request from such a form to a sign-in address. */
  signIn?: true;
  /** The last screenshot before the action, and the control's left, top, right and bottom if it is in that. */
  picture?: { screenshot: Ref; box?: [number, number, number, number] };
  /** The request whose approval let the action run. The journal fills it in. */
  approval?: string;
}

export type WriteOutcome = "answered" | "in_doubt" | "blocked";

/** How a write that the gate let go came to an end. */
export interface WriteEnding {
  id: string;
  outcome: WriteOutcome;
  status: number | null;
  why?: string;
  /** The page gave it up because more was typed, as a search box does. It holds back no later write. */
  superseded?: true;
}

export interface JournalEntry extends Write {
  /** `held`: paused as a repeat, or for an approval. `sent`: let go, and not yet heard of. */
  state: "held" | "sent" | WriteOutcome;
  status: number | null;
  why?: string;
  /** The earlier write that a held one repeats. */
  repeats?: string;
  /** The model has seen the page that followed the answer, or was told by a person that the write arrived. */
  seen?: true;
  /**
   * A person has been asked about this write. Once `narrowed`, it stops only writes that resemble it. Once `replaced`,
   * because they allowed it to be sent again, it stops none, and the new copy is guarded in its place.
   */
  review?: "narrowed" | "replaced";
  /** The page has been put back since, and may no longer show that it was sent. */
  hidden?: true;
  /** The grant that it used up. */
  grant?: Grant;
  /** A tool call's idempotency key, if that is not its own id. */
  key?: string;
  /** The model has been told of the present state. */
  told?: true;
}

/** A write as the model, the transcript and the result show it. */
export interface WriteReport {
  id: string;
  step: number;
  at: string;
  method: string;
  url: string;
  operation?: string;
  status: number | null;
  outcome: WriteOutcome | "pending";
  why?: string;
  /** For one in doubt, the control that led to it. */
  control?: string;
  /** The request whose approval let it go. */
  approval?: string;
  /** It came from a sign-in form, and its address says so too. */
  signIn?: true;
}

/** A write, with the endings that the journal may not have heard yet. It must judge by what has really happened. */
export interface RecordWriteInput {
  write: Write;
  endings: WriteEnding[];
}

export type WriteVerdict = "send" | "hold" | "ask" | "declined" | "refuse";

export type Settlement = "resend" | "arrived" | "stop";

/** A write that is held because it may repeat an earlier one. */
export interface Repeat {
  earlier: JournalEntry;
  write: JournalEntry;
}

/** Near the root only, since `/payments/42/auth` is something else. */
const SIGN_IN_PATH =
  /^((\/([a-z_-]+|v\d)){0,3}\/((wp-)?(sign|log)[_-]?(in|on)|j_security_check|login-actions\/authenticate)|\/users?\/session|(\/api(\/v\d)?)?\/(sessions?|auth(enticate)?))(\.\w+)?\/?$/i;

/** A form of a name and a password may also confirm a payment, so where much rests on it, the address must agree. */
export const isSignInAddress = (url: string): boolean => SIGN_IN_PATH.test(url.replace(/^\w+:\/\/[^/]*|[?#].*/g, ""));

/** A write in a few words. */
export function labelOf({ method, url, operation }: Pick<Write, "method" | "url" | "operation">): string {
  if (method === UNSEEN_ACTION) return `the action on ${url} (${operation})`;
  return method === TOOL_CALL ? `the call of ${url}` : `${method} ${url}${operation ? ` (${operation})` : ""}`;
}
