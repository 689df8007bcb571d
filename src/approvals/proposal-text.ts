import { clip, oneLine, sizeOf } from "../base/text.js";
import type { NamedValue, Proposal } from "../loop/requests.js";

/** A summary is short, because it travels in the workflow's memo. */
const LIMITS = { value: 300, values: 30, text: 800 };
const NO_LIMITS = { value: Infinity, values: Infinity, text: Infinity };

/** A proposal as text. Each text from the page is kept to one line, so that it cannot imitate a line of Perdure's. */
export function proposalText(proposal: Proposal, { whole = false } = {}): string {
  const { reason, action, url, leadsTo, request, values, text, attachments } = proposal;
  const limits = whole ? NO_LIMITS : LIMITS;
  let cut = false;
  const short = (given: string, limit: number) => {
    cut ||= given.length > limit;
    return clip(given, limit);
  };
  const line = (label: string, content: string | undefined, limit = limits.text) =>
    content ? [`${label}: ${short(oneLine(content), limit)}`] : [];
  const list = (label: string, items: NamedValue[]) => {
    cut ||= items.length > limits.values;
    const lines = items.slice(0, limits.values).map(({ name, value }) => {
      const plain = value === oneLine(value) && value !== "";
      return `  ${short(oneLine(name), limits.value) || "(no name)"}: ${short(plain ? value : JSON.stringify(value), limits.value)}`;
    });
    return items.length > 0 ? [`${label}:`, ...lines] : [];
  };
  return [
    oneLine(reason),
    ...line("Action", action),
    ...line("Page", url),
    ...line("Leads to", leadsTo),
    ...list("It would send", request?.fields ?? []),
    ...list("Values on the page", values),
    ...list(
      "Attached",
      attachments.map(({ name, bytes }) => ({ name, value: sizeOf(bytes) })),
    ),
    ...line("Text around it", text),
    ...(cut ? ["This is cut short. The show command prints all of it."] : []),
  ].join("\n");
}
