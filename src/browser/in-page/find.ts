import { clip, oneLine } from "../../base/text.js";
import { controlLine, describe, isControlRole, roleOf } from "./aria.js";
import { closest, descendants, isField, isShown, ROWS, textOf } from "./dom.js";
import { suspect } from "./hosts.js";
import { refOf } from "./refs.js";
import { neighbourhoodOf } from "./twins.js";

const MAX_MATCHES = 20;
/** Computing an accessible name is slow, so it is done only for this many of the best candidates. */
const SHORTLIST = 200;

/** The elements, in view or not, that share most words with the query. Each comes with its row's text. */
export function find(query: string): { line: string; score: number }[] {
  const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}]+(?:[-./][\p{L}\p{N}]+)*/gu))];
  const hits = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  const candidates = [];
  for (const element of descendants(document.documentElement)) {
    suspect(element);
    const role = roleOf(element);
    const control = isField(element) || isControlRole(role);
    const own = control ? roughName(element, role) : ownText(element);
    if (!own.trim()) continue;
    const row = element.closest(ROWS) ?? (control ? neighbourhoodOf(element) : null);
    const inOwn = hits(own);
    const score = (control || inOwn > 0 ? hits(`${own} ${row?.textContent ?? ""}`) * 2 : 0) + inOwn / words.length;
    if (score > 0) candidates.push({ element, row, control, own, score: score + (control ? 0.5 : 0) });
  }
  return candidates
    .sort((a, b) => b.score - a.score)
    .slice(0, SHORTLIST)
    .filter(
      ({ element, control }) =>
        isShown(element) && (control || !closest(element, (each) => isControlRole(roleOf(each)))),
    )
    .slice(0, MAX_MATCHES)
    .map(({ element, row, control, own, score }) => {
      const plain =
        roleOf(element) === "heading" ? describe(element) : `text ${JSON.stringify(clip(oneLine(own), 200))}`;
      const label = control ? describe(element) : "";
      const line = control ? controlLine(element, label, refOf(element, label)) : `${plain} [ref=${refOf(element)}]`;
      const around = row ? clip(oneLine(textOf(row)), 200) : "";
      const where = around && ` (in ${row?.matches(ROWS) ? "row " : ""}${JSON.stringify(around)})`;
      return { line: `- ${line}${where}`, score };
    });
}

function roughName(element: Element, role: string): string {
  const labels = isField(element) ? [...(element.labels ?? [])] : [element];
  const labelledBy = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return [
    role,
    ...labels.map((label) => label.textContent),
    ...labelledBy.map((id) => element.ownerDocument.getElementById(id)?.textContent),
    ...["aria-label", "placeholder", "title", "name", "alt"].map((attribute) => element.getAttribute(attribute)),
    isField(element) ? "" : element.getAttribute("value"),
  ].join(" ");
}

function ownText(element: Element): string {
  if (element.matches("script, style, title, option, textarea")) return "";
  return [...element.childNodes].map((node) => (node.nodeType === Node.TEXT_NODE ? node.nodeValue : " ")).join("");
}
