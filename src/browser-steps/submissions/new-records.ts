// A press may make a record by one request, and move the money by a second that has only the new record's id.
import { idsIn } from "../../base/text.js";
import type { Cause } from "../../browser/gate/gate-hooks.js";
import { isToken, serialNumbersOf } from "../../browser/gate/request-fields.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { isTelling, segmentsOf, type Ids } from "../../browser/gate/request-keys.js";
import { parsedJson } from "../../browser/gate/request-operations.js";
import type { RequestKeys } from "../../loop/journal/identity.js";
import type { NamedValue } from "../../loop/requests.js";

const MAX_IDS = 2000;
const MAX_ID_LENGTH = 200;
const MAX_DEPTH = 6;
const VERSION = /^v?\d+(\.\d+)+$|^v\d+/;
/** A random id may have no digit. */
const RANDOM_WORD = /\b(?=\w*[a-z][A-Z]\w*[a-z][A-Z])\w{12,}/g;

const idWordsIn = (text: string) => [...idsIn(text), ...(text.match(RANDOM_WORD) ?? []).map((id) => id.toLowerCase())];

/** Only an answer can show that a word with no digit is an id. In a path it is more often the name of a call. */
const looksLikeId = (word: string) => /\p{N}/u.test(word) && !VERSION.test(word);

/** The ids that a request has as whole values, each with the name of its field. A part of its path has no name. */
export function idsOf(request: RequestIdentity): NamedValue[] {
  const isSerial = serialNumbersOf(request);
  return [...segmentsOf(request.url).map((value) => ({ name: "", value })), ...request.fields]
    .filter(({ name, value }) => !isSerial(name) && value.length <= MAX_ID_LENGTH && !/\s/.test(value))
    .flatMap(({ name, value }) => idWordsIn(value).map((id) => ({ name, value: id })));
}

/** The ids that an answer gives as such, the outermost first: a bare result, and each field `id`. */
function namedIn(body: string): string[] {
  const json = parsedJson(body);
  let level: unknown[] = [typeof json === "object" && json && "result" in json ? json.result : json].flat();
  const isBare = (each: unknown) => typeof each !== "object";
  const found = level.filter(isBare).slice(0, MAX_IDS).map(String);
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    const fields = level.flatMap((each) => (isBare(each) ? [] : Object.entries(each ?? {}))).slice(0, MAX_IDS);
    found.push(...fields.filter(([name, value]) => /^_?id$/i.test(name) && isBare(value)).map(([, id]) => String(id)));
    level = fields.map(([, value]): unknown => value);
  }
  return idWordsIn(found.join(" "));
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
  /** The paths and operations of its requests, in lower case. */
  private addresses = "";

  /** @param old the ids that the page had shown before the press, or had sent for no record */
  constructor(private readonly old: Ids) {}

  /** For a request that holds the press's values or record. The page itself may have chosen the id that it has. */
  noteRequest(request: RequestIdentity, { record, rows, target }: RequestKeys): NonNullable<Cause["noteAnswer"]> {
    const origin = { record, rows, target };
    this.addresses = `${request.url.pathname} ${request.operation} ${this.addresses}`.toLowerCase().slice(0, 1000);
    for (const field of request.fields) if (isToken(field)) this.tokens.add(field.name);
    const isOwn = ({ name, value }: NamedValue) => /^(id)?$/i.test(name) && isTelling(value) && looksLikeId(value);
    const held = idsOf(request);
    for (const field of held) if (!isOwn(field)) this.sent.add(field.value);
    for (const { value } of held) this.add(value, origin);
    return (location, body) => this.noteAnswer(location, body, origin);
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

  /** While an answer is unread, a new id may have been in it: one in a path, or in a field such as `paymentId` after `/payments`. */
  likelyOriginOf(held: readonly NamedValue[]): Origin | undefined {
    const isNamedForIt = (name: string) =>
      /^$|id$/i.test(name) && this.addresses.includes(name.toLowerCase().replace(/^.*\.|[_-]?id$/g, ""));
    const mayBeGiven = ({ name, value }: NamedValue) => isNamedForIt(name) && looksLikeId(value) && this.isNew(value);
    return held.some(mayBeGiven) ? [...this.unread].at(-1) : undefined;
  }

  private async noteAnswer(location: string, reading: Promise<string | undefined>, origin: Origin): Promise<void> {
    // The first id that an answer names is the record's own, even if the page had it before.
    const addNamed = ([main, ...others]: string[]) => {
      if (main !== undefined && !this.has(main)) this.origins.set(main, origin);
      for (const id of others) this.add(id, origin);
    };
    addNamed(idWordsIn(location.replace(/^.*\//, "")));
    this.unread.add(origin);
    const body = await reading;
    if (body === undefined) return;
    this.unread.delete(origin);
    addNamed(namedIn(body));
    // A short number is in most answers by chance.
    for (const id of idWordsIn(body).filter(isTelling)) this.add(id, origin);
  }

  private among(held: readonly NamedValue[]): Set<string> {
    const known = held.filter(({ name, value }) => !this.tokens.has(name) && this.has(value));
    return new Set(known.map(({ value }) => value));
  }

  private add(id: string, origin: Origin): void {
    if (this.origins.size < MAX_IDS && !this.has(id) && this.isNew(id)) this.origins.set(id, origin);
  }

  /** A page shows small numbers all the time. */
  private isNew(id: string): boolean {
    return !this.sent.has(id) && (!isTelling(id) || !this.old.has(id));
  }
}
