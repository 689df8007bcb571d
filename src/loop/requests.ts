import type { Ref } from "./journal/identity.js";
import type { Settlement } from "./journal/writes.js";
import type { Needs, Person } from "./policy/controls.js";

/** The most characters in a reason, an answer or a steering message. */
export const MAX_MESSAGE = 4000;
export const MAX_NAME = 200;

/** Each kind of request to a person, with the decisions that answer it. The types and lists below derive from this. */
export const DECISIONS = {
  approval: ["approve", "reject"],
  repeat: ["resend", "arrived", "stop"] satisfies Settlement[],
  question: ["answer"],
} as const;

export type RequestKind = keyof typeof DECISIONS;
export type Decision<Kind extends RequestKind = RequestKind> = (typeof DECISIONS)[Kind][number];
export const REQUEST_KINDS = Object.keys(DECISIONS) as RequestKind[];
export const ALL_DECISIONS = Object.values(DECISIONS).flat();

export function isDecisionFor<Kind extends RequestKind>(kind: Kind, given: unknown): given is Decision<Kind> {
  return DECISIONS[kind].some((decision) => decision === given);
}

/** A request to a person. The task cannot go on until it has an answer. */
export interface HumanRequest {
  id: string;
  kind: RequestKind;
  summary: string;
  /** A warning that the person must read first. The summary begins with it. */
  note?: string;
  /** For the approval of a call that is not a browser action: the tool's name. */
  tool?: string;
  /** The whole proposal of an approval or a repeat, in the store. */
  proposal?: Ref;
  /** For an approval that not just anybody may give. */
  needs?: Needs;
  /** For a repeat: the write, with its URL redacted. A site rule can be made from it. */
  write?: { method: string; url: string; operation?: string; control?: string };
  /** For a repeat: the write in doubt, by its task and its id. `holds`: it holds entered values, or a record's id. */
  doubt?: { task: string; write: string; holds?: true };
}

export function withNote<R extends Pick<HumanRequest, "summary" | "note">>(request: R, note: string | undefined): R {
  if (!note) return request;
  return { ...request, summary: `${note}\n${request.summary}`, note: request.note ? `${note}\n${request.note}` : note };
}

/** An approval, question or repeat that waits for an answer, as a workflow sees it. */
export interface OpenRequest extends HumanRequest {
  askedAt: string;
  expiresAt: string;
  /** It is about what a person did in a takeover, so neither a pause nor a steering message holds its answer up. */
  inTakeover?: true;
  /** Who has approved so far, if it needs more people. */
  approvedBy?: string[];
}

/** Who said something to a task, and when. */
export interface Signed {
  by?: string;
  at?: string;
}

/** A person's answer to a request. `text` is a rejection's reason, or the answer to a question. */
export interface Decided extends Signed {
  decision: Decision;
  text?: string;
  /** With `resend`: the person has said that the request saves nothing. */
  savesNothing?: true;
  /** With `approve` of a whole sheet: the numbers of the rows that are left out. */
  struck?: number[];
  /** @internal Whose token the answer came with. */
  person?: Person;
}

/** Whether a signal, which anyone with a Temporal client can send in any shape, answers this request. */
export function answers(signal: unknown, { id, kind }: HumanRequest): signal is Decided {
  const { request, decision, text } = (signal ?? {}) as Partial<Decided & { request: string }>;
  const complete = decision !== "answer" || (typeof text === "string" && text.trim() !== "");
  return request === id && isDecisionFor(kind, decision) && complete;
}

export interface NamedValue {
  name: string;
  value: string;
}

export interface Looked {
  by: "page" | "model" | "hook";
  url?: string;
  found: string;
}

/** The lines of a form, or a table of the page. */
export interface Table {
  columns: string[];
  rows: string[][];
  /** The places in `rows` of those that may be totals: each is in the footer, or has a cell that spans columns. */
  footers?: number[];
  /** A cell has a value which the task has entered. */
  hasEntered?: true;
}

/** The rows that one approval covers. The first is the one that asks. */
export interface SheetToApprove {
  columns: string[];
  rows: { row: number; cells: string[] }[];
  /** Each column of numbers, by its place, with the number in each row. */
  totals: { column: number; amounts: number[] }[];
  /** The fields that the site works out. They are not compared from row to row. */
  computed: string[];
  /** The columns whose values the page does not show. A row that differs from the first in one of them is not covered. */
  unchecked: string[];
}

/** What is about to be sent, as the page shows it. Whatever is empty is left out. */
export interface Overview {
  /** The row or card that is acted on. */
  record: NamedValue[];
  /** The fields that the task has entered. `sentAs` is what the HTTP request has in a field's place, if that is something else. */
  entered: (NamedValue & { sentAs?: string })[];
  /** The fields that the page has filled in. */
  filled: NamedValue[];
  tables: Table[];
  /** The other text of the page. That of the control's own form or dialog comes first. */
  lines: string[];
  /** The page may not show what the HTTP request holds, so read the request too. */
  readRequest?: true;
}

/** One thing that has changed since an approval. It lacks `was` if it is new, and `now` if it has gone. */
export interface Difference {
  name: string;
  was?: string;
  now?: string;
  /** Present if a site rule could say that this part changes by itself. It names the part. */
  part?: string;
}

/** What a person is asked to approve. */
export interface Proposal {
  /** Why approval is needed. */
  reason: string;
  /** In words, such as `Press button "Pay"`. */
  action: string;
  /** The role and name of the control. */
  control?: string;
  /** The page. */
  url: string;
  /** Where the control's form or link leads. */
  leadsTo?: string;
  /** The HTTP request that is held back until the person decides. */
  request?: { method: string; url: string; fields: NamedValue[] };
  /** The headers that the page's script has set on that request. */
  headers?: NamedValue[];
  overview?: Overview;
  /** What else the task has entered: in a table, outside the form, or on an earlier page. It is named as in the page's markup. */
  typed?: NamedValue[];
  /** With `approveOnce`: the answer is for all these rows. */
  sheet?: SheetToApprove;
  /** How this differs from what was approved before, and has not been done. */
  differences?: Difference[];
  /** The values and the text of the form, row or dialog around the control. */
  values: NamedValue[];
  text: string;
  attachments: { name: string; bytes: number; sha256: string }[];
  /** The task has come to its end with this write in doubt, so nothing is held. It is the same as `earlier`. */
  atFinish?: true;
  /** For a repeat, the write that it may be a second copy of. */
  earlier?: {
    action: string;
    at: string;
    step: number;
    outcome: string;
    why?: string;
    values: NamedValue[];
    text: string;
  };
  /** For a doubt, where Perdure looked for a receipt. `found` says in a sentence what it saw there. */
  looked?: Looked[];
  /** The page, with the control marked. */
  screenshot?: Ref;
  /** The screenshot's size, and the part of it that has the form, in pixels. */
  crop?: { width: number; height: number; box: [left: number, top: number, right: number, bottom: number] };
}
