// How receipts and refusals are put to a person. The console's page uses this too, so nothing here needs Node.
import { oneLine } from "../base/text.js";
import type { Receipt } from "../loop/journal/writes.js";
import type { Evidence } from "../loop/task.js";

export const RECEIPT_SOURCES: Record<Receipt["by"], string> = {
  page: "seen on the site",
  model: "found by the model",
  hook: "confirmed by the reconcile hook",
  person: "confirmed by a person",
};

/** The site's text is quoted and kept to one line, so that it cannot imitate a line of Perdure's. */
const quote = (text: string) => `"${oneLine(text)}"`;

export const receiptWords = ({ by, url, text }: Receipt): string =>
  `${RECEIPT_SOURCES[by]}${url ? ` at ${oneLine(url)}` : ""}${text ? `: ${quote(text)}` : ""}`;

export const refusalWords = (error: string | undefined): string =>
  `refused by the site${error ? `: ${quote(error)}` : ""}`;

export const evidenceLines = ({ receipts = [], errors = [] }: Partial<Evidence>): string[] => [
  ...errors.map((error) => `A write was ${refusalWords(error)}`),
  ...receipts.map((receipt) => `Receipt ${receiptWords(receipt)}`),
];
