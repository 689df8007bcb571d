// The audit trail in sentences, each of which names the request that it is about by its content.
import { clip, count, oneLine } from "../src/base/text.js";
import type { AuditEntry } from "../src/loop/audit.js";
import type { Decision } from "../src/loop/requests.js";
import { auditWords } from "./narration.js";

type Entry<Type> = Extract<AuditEntry, { type: Type }>;

const LISTED_VALUES = 8;

const ASKED = { approval: "Asked for approval", repeat: "Asked whether this arrived", question: "The agent asked" };
const DECIDED: Record<Decision, string> = {
  approve: "approved",
  reject: "rejected",
  answer: "answered",
  arrived: "said that this is on the site",
  resend: "said that this is not on the site",
  stop: "stopped the task over",
};

function subjectOf({ proposal, summary }: Pick<Entry<"asked">, "proposal" | "summary">): string {
  if (!proposal) return clip(oneLine(summary), 300);
  const { action, values, text } = proposal.earlier ?? proposal;
  const { record = [], entered = [], filled: preset = [] } = (!proposal.earlier && proposal.overview) || {};
  const shown = [[...record, ...entered, ...preset], values, proposal.request?.fields ?? []].find(
    ({ length }) => length > 0,
  );
  const filled = (shown ?? []).filter(({ value }) => value !== "");
  const listed = filled.slice(0, LISTED_VALUES).map(({ name, value }) => clip(name ? `${name}: ${value}` : value, 100));
  if (filled.length > listed.length) listed.push(`and ${filled.length - listed.length} more`);
  // A row's button has no fields, and only the text of the row says what it pays.
  if (values.length + record.length === 0 && text) listed.unshift(clip(text, 200));
  return oneLine(listed.length > 0 ? `${action} (${listed.join(", ")})` : action);
}

/** What came of an approval. */
function sequelOf(request: string, asked: Entry<"asked">[], writes: Entry<"write">[], finished: boolean): string {
  const own = writes.filter(({ id, approval }) => (approval ?? id) === request);
  const carrying = own.some(({ background }) => !background) ? own.filter(({ background }) => !background) : own;
  const sent = carrying.filter(({ outcome }) => outcome !== "blocked");
  const head = sent.length > 1 ? `It was then sent, as ${count(sent.length, "write")}` : "It was then sent";
  if (sent.some(({ settled }) => settled === "absent")) return `${head}, but was found not to have arrived.`;
  if (sent.some(({ outcome, settled }) => outcome === "in_doubt" && !settled))
    return `${head}, and may or may not have arrived.`;
  if (sent.some(({ refused }) => refused)) return `${head}, and the site refused it.`;
  if (sent.some(({ outcome }) => outcome === "pending")) return `${head}, and has no answer yet.`;
  if (sent.some(({ receipt }) => receipt)) return `${head}, and has a receipt.`;
  if (sent.length > 0) return `${head}, and the site answered.`;
  const place = asked.findIndex((entry) => entry.request === request);
  const [shown, next] = [asked[place]?.proposal, asked[place + 1]?.proposal];
  // The call of a tool that is safe to repeat is not recorded as a write, so its absence says nothing.
  if (!shown) return "";
  if (!shown.request && next?.request && next.control === shown.control)
    return "The request that it led to needed an approval of its own.";
  return finished ? "Nothing was sent under this approval." : "No write is recorded under this approval yet.";
}

/**
 * Each entry keeps all its fields, and gains `words`.
 * @param finished whether the task has ended, so that no write can follow
 */
export function withWords(trail: AuditEntry[], finished: boolean): { type: string; at: string; words: string }[] {
  const asked = trail.filter((entry) => entry.type === "asked");
  const writes = trail.filter((entry) => entry.type === "write");
  const askedById = new Map(asked.map((entry) => [entry.request, entry]));
  const wordsOf = (entry: AuditEntry): string => {
    if (!("request" in entry)) return auditWords(entry.type === "write" ? { ...entry, approval: undefined } : entry);
    const subject = subjectOf(askedById.get(entry.request) ?? entry);
    if (entry.type === "asked") return `${ASKED[entry.kind]}: ${subject}`;
    if (entry.type === "signed") return `${entry.by} gave their approval: ${subject}`;
    if (entry.type === "barred") return `Stopped: ${subject.replace(/(?<![.?!…])$/, ".")} ${entry.text}`;
    if (entry.type !== "decided") return `${auditWords({ ...entry, request: "The request" })}: ${subject}`;
    const { by, decision, text, request } = entry;
    return [
      `${by || "Somebody unnamed"} ${DECIDED[decision]}: ${subject.replace(/(?<![.?!…])$/, ".")}`,
      decision === "approve" && sequelOf(request, asked, writes, finished),
      entry.struck && `They struck out the rows ${entry.struck.join(", ")}.`,
      text && `They wrote: ${text}`,
    ]
      .filter(Boolean)
      .join(" ");
  };
  return trail.map((entry) => ({ ...entry, words: wordsOf(entry) }));
}
