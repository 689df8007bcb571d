// Puts the writes of loop 1 into today's journal. Their digests mean nothing today, so they are recognised by what is
// known of them: the address, the RPC operation, the control, and the stored values and text of the form.
import { callsIn } from "../src/base/pattern-writing.js";
import { emptyJournal, forgetSettled, MAX_NEWS, type JournalData } from "../src/loop/journal/journal-data.js";
import { Journal } from "../src/loop/journal/journal.js";
import { isNews } from "../src/loop/journal/reports.js";
import type { Ref } from "../src/loop/journal/identity.js";
import {
  isInDoubt,
  TOOL_CALL,
  UNSEEN_ACTION,
  type Grant,
  type JournalEntry,
  type RecordWriteInput,
  type Write,
  type WriteVerdict,
} from "../src/loop/journal/writes.js";
import type { OpenRequest } from "../src/loop/requests.js";

/** Begins each key that was made here, and no digest. */
const OLD = "old ";

type Place = Pick<Write, "method" | "url" | "operation">;

// The types of release 0.1. They must not follow today's.
export interface OldProposal {
  digest: string;
  context?: string;
  summary: string;
  stored: Ref;
  saved?: { checkpoint: Ref; downloads?: Ref };
}

export interface OldGrant extends Pick<OldProposal, "digest" | "context"> {
  request: string;
  endpoint: string;
  serves?: string;
  /** What was approved. A grant that was carried from an earlier run lacks it. */
  write?: Place;
}

export interface OldWrite {
  id: string;
  epoch: number;
  step: number;
  at: string;
  method: string;
  url: string;
  operation?: string;
  /** Digest of method, origin, path and GraphQL or RPC operation. */
  endpoint: string;
  /** Digest of the whole URL and body. */
  request: string;
  cause?: {
    action: string;
    control: string;
    /** The text and values of the form, row or dialog around the control. */
    subject: Ref;
    details?: Ref;
    values?: string;
    signIn?: true;
    picture?: { screenshot: Ref; box?: [number, number, number, number] };
    /** The request whose approval let the action run. */
    approval?: string;
  };
  reload?: true;
  beacon?: true;
  unseen?: true;
  proposal?: OldProposal;
}

export interface OldEntry extends OldWrite {
  state: "held" | "sent" | "answered" | "in_doubt" | "blocked";
  status: number | null;
  why?: string;
  repeats?: string;
  seen?: true;
  /** `replaced`: a person let it be sent again, or the page gave it up. `narrowed`: a person said something else of it. */
  review?: "narrowed" | "replaced";
  /** These two say why it was reviewed. An entry that was carried from an earlier run lacks them. */
  arrived?: true;
  superseded?: true;
  grant?: OldGrant;
  key?: string;
  told?: true;
}

export interface OldJournalData {
  entries: OldEntry[];
  grants: OldGrant[];
}

/**
 * @param open the requests that the new run finishes. Their writes are held again.
 * @returns `fits` is false if there are more doubts than a journal can keep. It then has only the latest news.
 */
export function journalFrom(old: OldJournalData, open: OpenRequest[]): { journal: JournalData; fits: boolean } {
  const journal = { ...emptyJournal(), grants: old.grants.map(grantFrom) };
  const questioned = new Set(open.map((request) => earlierOf(old, request)?.id));
  const carried = new Set(old.entries.filter(hasLeft).map(({ cause }) => cause?.approval));
  const isNeeded = ({ id, method, state, seen, unseen, grant }: OldEntry) => {
    // A call that was held is made again.
    if (method !== UNSEEN_ACTION) return method !== TOOL_CALL || state !== "held";
    // An approved action stands for its effects only until a request carries them.
    return questioned.has(id) || (grant ? unseen || !carried.has(grant.request) : state !== "answered" || !seen);
  };
  journal.entries = old.entries.filter(isNeeded).map((entry) => entryFrom(entry, journal));
  new Journal(journal).closeEpoch();
  for (const entry of journal.entries) {
    const request = entry.state === "blocked" ? open.find(({ id }) => id === entry.id) : undefined;
    if (request) Object.assign(entry, { state: "held", why: undefined, repeats: earlierOf(old, request)?.id });
    // Loop 1 also asked about answered writes. The question stands, so its answer must have a doubt to settle.
    if (questioned.has(entry.id) && !isInDoubt(entry))
      Object.assign(entry, { state: "in_doubt", settled: undefined, why: "a person was asked if it took effect" });
  }
  if (forgetSettled(journal)) return { journal, fits: true };
  journal.entries = journal.entries.filter(isNews).slice(-MAX_NEWS);
  forgetSettled(journal);
  return { journal, fits: false };
}

/** Gives a request about a repeat what today's say of the earlier write, for `markSafe` and for the store's doubts. */
export function requestFrom(old: OldJournalData, request: OpenRequest, task: string): OpenRequest {
  const earlier = earlierOf(old, request);
  if (!earlier) return request;
  const write = { ...placeOf(earlier), control: earlier.cause?.control };
  return { ...request, write, doubt: { task, write: earlier.id, holds: true } };
}

function earlierOf({ entries }: OldJournalData, { id, kind }: OpenRequest): OldEntry | undefined {
  const { repeats } = (kind === "repeat" && entries.find((entry) => entry.id === id)) || {};
  return entries.find((entry) => entry.id === repeats);
}

/** As `Journal.admit`, but first gives the old writes the keys of each new write that they are like. */
export function admitBesideOld(data: JournalData, input: RecordWriteInput): WriteVerdict[] {
  const journal = new Journal(data);
  const hasOld = data.entries.some(isOld) || data.grants.some(({ endpoint }) => endpoint.startsWith(OLD));
  if (!hasOld || input.writes.length === 0) return journal.admit(input);
  return input.writes.flatMap((write, index) => {
    recognise(data, write);
    return journal.admit({ writes: [write], endings: index === 0 ? input.endings : [] });
  });
}

function recognise(data: JournalData, write: Write): void {
  const { shape, endpoint, submission: next } = write;
  const key = keyOf(write);
  for (const grant of data.grants) if (grant.endpoint === key) grant.endpoint = endpoint;
  for (const entry of data.entries.filter(isOld)) {
    const isThere = keyOf(entry) === key;
    if (isThere) Object.assign(entry, { shape, endpoint });
    const first = data.submissions[entry.by ?? ""];
    if (!first || !next || (!isThere && first.control !== next.control)) continue;
    // The old write's page is not known, and may have been on another host than the request.
    if (isThere) first.site = next.site;
    if (first.subject === next.subject) first.about = next.about;
  }
}

const isOld = ({ request }: JournalEntry) => request.startsWith(OLD);

const hasLeft = ({ state, method }: OldEntry) => method !== UNSEEN_ACTION && state !== "blocked" && state !== "held";

const placeOf = ({ method, url, operation }: Place): Place => ({ method, url, ...(operation && { operation }) });

/** Ids are left out, since a page may make them anew for each try. Loop 1 knew no operations but RPC and GraphQL calls. */
function keyOf({ method, url, operation = "" }: Place): string {
  const [origin = "", path = ""] = /^(\w+:\/\/[^/?#]*)([^?#]*)/.exec(url)?.slice(1) ?? [url];
  const segments = path.split("/").map((segment) => segment.replace(/;.*/, "").replace(/^.*\d.*$/, "*"));
  const calls = method === UNSEEN_ACTION ? operation : callsIn(operation).join();
  return `${OLD}${method} ${origin}${segments.join("/")} ${calls}`;
}

function grantFrom({ write, ...grant }: OldGrant): Grant {
  return write ? { ...grant, endpoint: keyOf(write) } : grant;
}

/** Also adds the entry's submission to `journal`. */
function entryFrom(old: OldEntry, { submissions }: JournalData): JournalEntry {
  const { id, epoch, step, at, method, url, state, status, why, seen, told, key, cause } = old;
  const { reload, beacon, unseen, proposal, review, arrived, superseded } = old;
  const isTool = method === TOOL_CALL;
  const endpoint = isTool ? old.endpoint : keyOf(old);
  const request = isTool ? `${old.endpoint} ${old.request}` : OLD + old.request;
  const isRefused =
    state === "answered" && !arrived && status !== null && (status === 501 || (status >= 400 && status < 500));
  const grant = old.grant && grantFrom(old.grant);
  const entry: JournalEntry = {
    ...{ id, epoch, step, at, ...placeOf(old), shape: endpoint, endpoint, request },
    ...{ state, status, why, seen, told, key, reload, beacon, unseen, proposal, grant },
    ...(isRefused && { refused: true }),
    ...(arrived && { settled: "arrived" }),
    ...(superseded ? { cancelled: true } : review === "replaced" && { settled: "absent" }),
  };
  if (!cause) return entry;
  // An approved action and the requests that it made were recorded as two actions.
  const approval = cause.approval ?? (method === UNSEEN_ACTION ? grant?.request : undefined);
  const by = isTool ? id : OLD + (approval ?? cause.action);
  const { control, subject, details, picture } = cause;
  const site = isTool ? "" : (/^\w+:\/\/[^/?#]*/.exec(url)?.[0] ?? "");
  const about = isTool ? request : OLD + subject;
  const submission = (submissions[by] ??= { id: by, site, control, about, subject, details, picture });
  if (approval) submission.grant ??= grant ?? { request: approval, endpoint, digest: "" };
  if (method === UNSEEN_ACTION) return { ...entry, by };
  // Which of an action's requests held its values is not known, so each counts as carrying it.
  const holds = "values";
  submission.lead ??= { endpoint, request, holds };
  return { ...entry, by, holds };
}
