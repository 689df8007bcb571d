// A press may make a record by one request, and move the money by a second that has only the new record's id.
import { idsIn } from "../../base/text.js";
import type { Cause } from "../../browser/gate/gate-hooks.js";
import { isToken, serialNumbersOf } from "../../browser/gate/request-fields.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { isTelling, segmentsOf, type Ids } from "../../browser/gate/request-keys.js";
import type { RequestKeys } from "../../loop/journal/writes.js";
import type { NamedValue } from "../../loop/requests.js";

const MAX_IDS = 2000;
const MAX_ID_LENGTH = 200;
const ID_NAME = /ids?(\.\d+|\[\])?$/i;
const VERSION = /^v?\d+(\.\d+)+$|^v\d+/;
/** A short number is in most answers by chance. It is an id only if it is named as one, or ends an address or the answer. */
const SHORT_ID = /id\W{1,4}(\d\d?)\b|(?:^"?|\/)(\d\d?)"?$/gim;
/** A random id may have no digit. */
const RANDOM_WORD = /\b(?=\w*[a-z][A-Z]\w*[a-z][A-Z])\w{12,}/g;

const idWordsIn = (text: string) => [...idsIn(text), ...(text.match(RANDOM_WORD) ?? []).map((id) => id.toLowerCase())];

/** The ids that a request has as whole values, each with the name of its field. A part of its path has no name. */
export function idsOf(request: RequestIdentity): NamedValue[] {
  const isSerial = serialNumbersOf(request);
  return [...segmentsOf(request.url).map((value) => ({ name: "", value })), ...request.fields]
    .filter(({ name, value }) => !isSerial(name) && value.length <= MAX_ID_LENGTH && !/\s/.test(value))
    .flatMap(({ name, value }) => idWordsIn(value).map((id) => ({ name, value: id })));
}

/** What the request that made a record was for. A later request for the new record is for that too. */
export type Origin = Pick<RequestKeys, "record" | "rows" | "target">;

/** The records that one press has made, as far as its requests and the site's answers to them name them. */
export class NewRecords {
  private readonly origins = new Map<string, Origin>();
  /** The ids that its requests had for another reason, such as the version in their address. */
  private readonly sent = new Set<string>();
  /** A token that each answer renews is in every request. */
  private readonly tokens = new Set<string>();
  /** The requests whose answers have come, and have not been read. */
  private readonly unread = new Set<Origin>();

  /** @param old the ids that the page had shown before the press, or had sent for no record */
  constructor(private readonly old: Ids) {}

  /** For a request that holds the press's values or record. The page itself may have chosen the id that it has. */
  noteRequest(request: RequestIdentity, { record, rows, target }: RequestKeys): NonNullable<Cause["noteAnswer"]> {
    const origin = { record, rows, target };
    for (const field of request.fields) if (isToken(field)) this.tokens.add(field.name);
    const isOwn = ({ name, value }: NamedValue) => /^(id)?$/i.test(name) && isTelling(value) && !VERSION.test(value);
    const held = idsOf(request);
    for (const field of held) if (!isOwn(field)) this.sent.add(field.value);
    for (const { value } of held) this.add(value, origin);
    return (answer) => this.noteAnswer(answer, origin);
  }

  has(id: string): boolean {
    return this.origins.has(id);
  }

  /** @param held the ids of a later request */
  countOf(held: readonly NamedValue[]): number {
    return this.among(held).size;
  }

  originOf(held: readonly NamedValue[]): Origin | undefined {
    const known = this.among(held);
    return [...this.origins].findLast(([id]) => known.has(id))?.[1];
  }

  /** While an answer is unread, any id that is new may have been in it. */
  likelyOriginOf(held: readonly NamedValue[]): Origin | undefined {
    const mayBeGiven = ({ name, value }: NamedValue) =>
      (name === "" || ID_NAME.test(name)) && !VERSION.test(value) && this.isNew(value);
    return held.some((field) => this.counts(field) && mayBeGiven(field)) ? [...this.unread].at(-1) : undefined;
  }

  private async noteAnswer(answer: Promise<string | undefined>, origin: Origin): Promise<void> {
    this.unread.add(origin);
    const text = await answer;
    if (text === undefined) return;
    this.unread.delete(origin);
    const short = [...text.matchAll(SHORT_ID)].map(([, named, last = ""]) => named ?? last);
    for (const id of [...short, ...idWordsIn(text).filter(isTelling)]) this.add(id, origin);
  }

  private among(held: readonly NamedValue[]): Set<string> {
    return new Set(held.filter((field) => this.counts(field) && this.has(field.value)).map(({ value }) => value));
  }

  /** A short number never counts deep in a list of arguments. */
  private counts({ name, value }: NamedValue): boolean {
    return !this.tokens.has(name) && (isTelling(value) || name.split(".").length <= 2);
  }

  private add(id: string, origin: Origin): void {
    if (this.origins.size < MAX_IDS && !this.has(id) && this.isNew(id)) this.origins.set(id, origin);
  }

  /** A page shows small numbers all the time. */
  private isNew(id: string): boolean {
    return !this.sent.has(id) && (!isTelling(id) || !this.old.has(id));
  }
}
