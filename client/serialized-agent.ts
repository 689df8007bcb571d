import { z } from "zod";
import { withoutLogins } from "../src/base/text.js";
import { CHECKPOINT_FORMAT, type Checkpoint } from "../src/browser/context/checkpoint.js";
import { WrongKeyError, type Cipher } from "../src/store/cipher.js";
import { historyShape, type SerializedHistory } from "../src/transcript/past-runs.js";
import type { LedgerEntry } from "./run-ledger.js";

const SEAL = "browser of a serialized agent";

/** An agent's history and browser, as plain JSON. It holds no API key, and its logins are encrypted with the store's key. */
export interface SerializedAgent extends SerializedHistory {
  modelId: string;
  /** `sealed` has the cookies, the web storage and the tabs with their fields. */
  browser?: { url: string; sealed: string };
  /** The run that was under way. */
  unfinished?: LedgerEntry & { agent: string };
}

export const serializedAgentSchema = z.object({
  ...historyShape,
  browser: z.object({ url: z.string(), sealed: z.base64() }).optional(),
  unfinished: z.object({ id: z.string(), digest: z.string(), agent: z.string() }).optional(),
});

export function sealBrowser(checkpoint: Checkpoint, cipher: Cipher): SerializedAgent["browser"] {
  const url = withoutLogins(checkpoint.tabs.find(({ active }) => active)?.url ?? "about:blank");
  return { url, sealed: cipher.seal(Buffer.from(JSON.stringify(checkpoint)), SEAL).toString("base64") };
}

/** If the store's key is not the one that sealed the browser, only the page's address is restored. */
export function openBrowser({ url, sealed }: NonNullable<SerializedAgent["browser"]>, cipher: Cipher): Checkpoint {
  try {
    return JSON.parse(cipher.open(Buffer.from(sealed, "base64"), SEAL).toString()) as Checkpoint;
  } catch (error) {
    if (!(error instanceof WrongKeyError)) throw error;
    process.emitWarning(
      "The agent was serialized under another PERDURE_ENCRYPTION_KEY, so it resumes without its logins.",
    );
    const tab = { url, active: true, origin: "null", scroll: { x: 0, y: 0 }, fields: [], session: [] };
    return { format: CHECKPOINT_FORMAT, nextRef: 1, cookies: [], local: {}, tabs: [tab] };
  }
}
