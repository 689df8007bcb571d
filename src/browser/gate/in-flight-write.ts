import { type WriteEnding, type Write } from "../../loop/journal/writes.js";

/** A page gives one request up and makes the next in one breath, but we hear of the two by different ways. */
const SAME_BREATH_MS = 1000;
/** We type faster than this, and no page gives a request so little time before it tries again. */
const NEXT_KEY_MS = 300;

/** A write from the moment it is paused until it has ended. */
export interface InFlightWrite {
  id: string;
  /** With its secrets taken out. */
  shown: Pick<Write, "method" | "url" | "operation">;
  since: number;
  prompted: boolean;
  signIn: boolean;
  beacon?: boolean;
  /** Method, path and operation. */
  endpoint: string;
  /** The length of its address and body, if the last input before it only entered text. */
  typedLength?: number;
  /** When we heard that the page itself gave it up, and how long it had lived by the page's own clock. */
  aborted?: { at: number; livedMs: number };
  networkId?: string;
  tab?: object;
  status: number | null;
  held?: true;
  /** A person's answer, if it was held. */
  answer?: { refusal?: string };
  /** The digest of its proposal, if it needs approval. */
  proposed?: string;
  /** Set once it has been let go. */
  stopWatching?: () => void;
  ending?: WriteEnding;
}

/**
 * A search box gives up its request at each key, and sends one for the longer text. Marks each of `givenUp` that one of
 * `others` replaced in that way.
 */
export function markSuperseded(givenUp: InFlightWrite[], others: InFlightWrite[]): void {
  for (const { ending, aborted, typedLength, endpoint, since } of givenUp) {
    if (!ending || !aborted || aborted.livedMs > NEXT_KEY_MS || typedLength === undefined) continue;
    const replaces = (other: InFlightWrite) =>
      other.endpoint === endpoint &&
      (other.typedLength ?? typedLength) !== typedLength &&
      other.since > since &&
      other.since < aborted.at + SAME_BREATH_MS;
    if (others.some(replaces))
      Object.assign(ending, { superseded: true, why: "the page gave it up as more was typed" });
  }
}
