// What the journal knows an action and a request by.

/** The address of a piece of content in the store. Equal content has equal addresses, so it doubles as a digest. */
export type Ref = string;

/**
 * What a press has in common with the same press on a page that has changed since, or that was reached in another way.
 * `about` has it all in one digest, which any such change breaks.
 */
export interface Likeness {
  /** What the task has entered. */
  entered?: string;
  /** What the form shows, whoever put it there, and what else the task has entered. */
  shown?: string;
  /** Ways of naming the record. Two presses that share one are for the same record. */
  records: string[];
  /** The page's address, if the task has chosen it, and what that has in common with the addresses of other such records. */
  address?: string;
  family?: string;
  /** The link that led there from a record's own page. Its address may have a draft's number. */
  link?: string;
}

/** One action, as the cause of the writes that follow it. */
export interface Submission {
  id: string;
  /** The step of the action, which a timer's write may outlast. */
  step?: number;
  /** The origin of the page. Empty for a tool. */
  site: string;
  /** In words, such as `button "Pay"`, or `the tool NAME`. */
  control: string;
  /** Digest of the values that the task had entered, and of the record that was acted on. */
  about: string;
  /** The visible text and values of the form, row or dialog around the control, or a tool's arguments. Empty if the store failed. */
  subject: Ref;
  /** The same, stored as `{ values, text }` for a person to read. */
  details?: Ref;
  /** The last screenshot before the action, and the control's left, top, right and bottom if it is in that. */
  picture?: { screenshot: Ref; box?: [number, number, number, number] };
  /** The values by which a page may show its record, and what the receipts pages listed before it was sent. */
  marks?: Ref;
  /** A receipts page was read before it was sent. */
  counted?: true;
  /** Digests of the references or names that say which record it is for. A correction of another field keeps them. */
  names?: string[];
  /** A digest of the amounts that were entered. */
  amounts?: string;
  /** Digests of the short texts that were entered, such as a payee or a purpose. */
  words?: string[];
  /** Digests of the record with all that its form showed, whoever put it there, and of which fields had been entered. */
  form?: { shown: string; entered: string };
  likeness?: Likeness;
  /** The id of the press before it, if its control came on the page only after that, as "Save anyway" does. */
  followsUp?: string;
  /** Its action only entered text. */
  typed?: true;
  /** A person made it, in a takeover. */
  byPerson?: true;
  /** It replays a step of a routine that was recorded after `send_again`. */
  replaysRepeat?: true;
}

/** Digests of a request. The first three go from the loosest to the closest. None depends on a token. */
export interface RequestKeys {
  /** The method, the address with every id left out, the operation, and the names of the fields. */
  shape: string;
  /** The method, the address with the ids that the page showed, and the operation. */
  endpoint: string;
  /** The method, the address and the fields with their values. */
  request: string;
  /** The values that `request` leaves out because they look like tokens, though their names do not say so. */
  opaque?: string;
  /** The ids of the chosen records that it holds, if it holds any. They tell the rows of "Pay selected" apart. */
  record?: string;
  /** Each ticked row, or each entry of an outbox, that it holds. */
  rows?: string[];
  /** The ids in its path, and in its fields that are named `id`, shown or not. Also the references that the page shows and sends. */
  target?: string;
  /** The words and switches that the page put in it, such as `status=draft`. Two buttons may differ only in these. */
  mode?: string;
}
