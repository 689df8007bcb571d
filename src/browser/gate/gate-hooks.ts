import type { RequestKeys, Submission } from "../../loop/journal/identity.js";
import type { Proposed, RecordWriteInput, Write, WriteVerdict } from "../../loop/journal/writes.js";
import type { RequestIdentity } from "./request-identity.js";

/** Where a write comes from. A shared or service worker has no tab. */
export interface RequestSource {
  tab?: { documents: number; url(): string };
  /** It loads a page, as a form's request does. */
  isPage: boolean;
  reload: boolean;
  /** Fails the request without waiting for the verdict. */
  abort(): void;
  /** Resolves once all that the page had reported before it made the request has been heard. */
  catchUp(): Promise<unknown>;
}

/** What caused a write, and how it compares with others. */
export interface Cause extends Pick<
  Write,
  | "holds"
  | "values"
  | "mayRead"
  | "changes"
  | "signIn"
  | "late"
  | "retry"
  | "restored"
  | "queued"
  | "doubled"
  | "forNewRecord"
> {
  keys: RequestKeys;
  /** The journal may never have heard of the write, so the page's next try is to count as its first. */
  retract?: () => void;
  /** The journal has found that the page made the write by itself, so it shows nothing of what the action causes. */
  disown?: () => void;
  /** Is given an answer that accepts the write. Its body is undefined if it cannot be read. */
  noteAnswer?: (location: string, body: Promise<string | undefined>) => Promise<void>;
  /** Absent for a background write. `stored` resolves once what a person would be shown of the action is in the store. `outline` lacks that. */
  submission?: {
    id: string;
    control: string;
    typed?: "whole" | "part";
    stored(): Promise<Submission>;
    outline(): Submission;
  };
}

/** The task that a gate works for. */
export interface GateHooks {
  epoch: number;
  /** Adds what is known of the action behind a request: its control, and the submit button's field. */
  inContext(request: RequestIdentity): RequestIdentity;
  /** Whether the policy or a site rule says that the request changes nothing. */
  savesNothing(request: RequestIdentity): Promise<boolean>;
  needsApproval: (request: RequestIdentity, isSignIn: boolean) => boolean;
  /** Whether this is the one request of a sign-in. */
  takeSignIn(request: RequestIdentity): boolean;
  causeOf(request: RequestIdentity, source: RequestSource): Cause;
  /** Stores what a person would be shown of the request. */
  propose(request: RequestIdentity, cause: Cause | undefined, source: RequestSource): Promise<Proposed>;
  /** Why a request that has just been approved must not leave after all, if the page has changed meanwhile. */
  whyOutdated?(proposed: Proposed): Promise<string | undefined>;
  redact(text: string): string;
  step(): number;
  /** Records the writes durably, and gives a verdict for each. If this throws, they are not sent. */
  admit(application: RecordWriteInput): Promise<WriteVerdict[]>;
}
