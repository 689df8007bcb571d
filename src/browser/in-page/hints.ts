import { clip, oneLine } from "../../base/text.js";
import { textOf } from "./dom.js";

const TIP_ATTRIBUTES = /^(title|alt|aria-label|data-(tooltip[\w-]*|tip|(bs-)?(original-)?title))$/;
const ICON_CLASS =
  /\b(?:octicon|glyphicon|fa|bi|mdi|icon|lucide|pi|ti)-(?!(?:fw|lg|sm|solid|regular|\dx)\b)([a-z][\w-]*)/;

/** The `[hint=...]` mark for a control with no name, from its tooltip, hidden text or icon. */
export function hintFor(control: Element, label = ""): string {
  const parts = [control, ...[...control.querySelectorAll("*")].slice(0, 4)];
  const tipOf = ({ attributes }: Element) =>
    [...attributes].find(({ name, value }) => value && TIP_ATTRIBUTES.test(name))?.value;
  const iconOf = (part: Element) =>
    ICON_CLASS.exec(part.getAttribute("class") ?? "")?.[1] ??
    /([\w-]+)\.(svg|png|gif)(\?|$)/.exec(part.getAttribute("src") ?? "")?.[1];
  const around = control.parentElement?.childElementCount === 1 ? control.parentElement.title : "";
  const hint =
    tipOf(control) ||
    oneLine(textOf(control) || (control.textContent ?? "")) ||
    parts.map(tipOf).find(Boolean) ||
    around ||
    parts.map(iconOf).find(Boolean);
  return hint && !label.includes(JSON.stringify(hint)) ? ` [hint=${JSON.stringify(clip(oneLine(hint), 50))}]` : "";
}
