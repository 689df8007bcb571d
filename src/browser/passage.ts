import type { WriteEnding } from "../loop/writes.js";

/** A page gives one request up and makes the next in one breath, but we hear of the two by different ways. */
const SAME_BREATH_MS = 1000;
/** We type faster than this, and no page gives a request so little time before it tries again. */
const NEXT_KEY_MS = 300;

/** A write from the moment it is paused until it has ended. */
export interface Passage {
  id: string;
  label: string;
  since: number;
  prompted: boolean;
  /** Method, path and operation. */
  endpoint: string;
  /** The length of its address and body, if the last input before it only entered text. */
  typedLength?: number;
  /** When the page itself gave it up. */
  abortedAt?: number;
  networkId?: string;
  tab?: object;
  status: number | null;
  held?: true;
  /** A person's answer, if it was held. */
  allowed?: boolean;
  /** Set once it has been let go. */
  stopWatching?: () => void;
  ending?: WriteEnding;
}

/**
 * A search box gives up its request at each key, and sends one for the longer text. Marks each of `aborted` that one of
 * `others` replaced in that way.
 */
export function markSuperseded(aborted: Passage[], others: Passage[]): void {
  for (const { ending, abortedAt, typedLength, endpoint, since } of aborted) {
    if (!ending || abortedAt === undefined || typedLength === undefined) continue;
    const replaces = (other: Passage) =>
      other.endpoint === endpoint &&
      (other.typedLength ?? typedLength) !== typedLength &&
      other.since > since &&
      other.since < since + NEXT_KEY_MS &&
      other.since < abortedAt + SAME_BREATH_MS;
    if (others.some(replaces))
      Object.assign(ending, { superseded: true, why: "the page gave it up as more was typed" });
  }
}
