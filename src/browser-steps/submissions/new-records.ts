// A press may make a record by one request, and move the money by a second that has only the new record's id.
import { idsIn } from "../../base/text.js";
import { isToken, serialNumbersOf } from "../../browser/gate/request-fields.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import { isTelling, segmentsOf, type Ids } from "../../browser/gate/request-keys.js";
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

/** The records that one press has made, as far as its requests and the site's answers to them name them. */
export class NewRecords {
  private readonly ids = new Set<string>();
  /** The ids that its requests had for another reason, such as the version in their address. */
  private readonly sent = new Set<string>();
  /** A token that each answer renews is in every request. */
  private readonly tokens = new Set<string>();
  private unreadAnswers = 0;

  /** @param old the ids that the page had shown before the press, or had sent for no record */
  constructor(private readonly old: Ids) {}

  /** For a request that holds the press's values or record. The page itself may have chosen the id that it has. */
  noteRequest(request: RequestIdentity): void {
    for (const field of request.fields) if (isToken(field)) this.tokens.add(field.name);
    const isOwn = ({ name, value }: NamedValue) => /^(id)?$/i.test(name) && isTelling(value) && !VERSION.test(value);
    const held = idsOf(request);
    for (const field of held) if (!isOwn(field)) this.sent.add(field.value);
    for (const { value } of held) this.add(value);
  }

  /** @param answer the address that it gave and its body. It is undefined if the body cannot be read. */
  async noteAnswer(answer: Promise<string | undefined>): Promise<void> {
    this.unreadAnswers++;
    const text = await answer;
    if (text === undefined) return;
    this.unreadAnswers--;
    const short = [...text.matchAll(SHORT_ID)].map(([, named, last = ""]) => named ?? last);
    for (const id of [...short, ...idWordsIn(text).filter(isTelling)]) this.add(id);
  }

  has(id: string): boolean {
    return this.ids.has(id);
  }

  /** @param held the ids of a later request */
  includeAny(held: readonly NamedValue[]): boolean {
    return held.some((field) => this.counts(field) && this.ids.has(field.value));
  }

  /** While an answer is unread, any id that is new may have been in it. */
  mayIncludeAny(held: readonly NamedValue[]): boolean {
    const mayBeGiven = ({ name, value }: NamedValue) =>
      (name === "" || ID_NAME.test(name)) && !this.sent.has(value) && !VERSION.test(value) && this.isNew(value);
    return this.unreadAnswers > 0 && held.some((field) => this.counts(field) && mayBeGiven(field));
  }

  /** A short number never counts deep in a list of arguments. */
  private counts({ name, value }: NamedValue): boolean {
    return !this.tokens.has(name) && (isTelling(value) || name.split(".").length <= 2);
  }

  private add(id: string): void {
    if (this.ids.size < MAX_IDS && !this.sent.has(id) && this.isNew(id)) this.ids.add(id);
  }

  /** A page shows small numbers all the time. */
  private isNew(id: string): boolean {
    return !isTelling(id) || !this.old.has(id);
  }
}
