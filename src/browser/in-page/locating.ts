import type { Target } from "../../loop/actions.js";
import type { Locator } from "../../loop/routine.js";
import { clip, oneLine } from "../../loop/text.js";
import { isControlRole, nameOf, roleOf } from "./aria.js";
import { closest, descendants, focused, isField, isForeignFrame, isShown, isSubmit } from "./dom.js";
import { hitAt } from "./geometry.js";
import { suspect } from "./hosts.js";
import { elementOf, refOf } from "./refs.js";
import { neighbourhoodOf } from "./twins.js";

const GROUPS = "dialog, form, fieldset, [role=dialog], [role=alertdialog], [role=form], [role=group]";
const ROWS = "tr, li, [role=row]";
const MENUS = "nav, header, footer, [role=navigation], [role=menu], [role=menubar], [role=tablist]";
const MAX_TEXTS = 30;
const MAX_NAME = 300;

export interface Located extends Locator {
  ref: string;
  beside: string[];
  /** It belongs to one of a list of records, so which it is was a choice. */
  inRecord: boolean;
}

/** The control at a target, or with none the one that has the focus. Undefined if there is nothing there that has a name. */
export function describeTarget(target: Target | null): Located | undefined {
  const hit = !target ? focused() : target.ref === undefined ? hitAt(target)?.element : elementOf(target.ref);
  if (!hit || isForeignFrame(hit) || hit.matches("body, html, canvas")) return undefined;
  const labelled = target?.ref === undefined ? hit.closest("label")?.control : undefined;
  const element = closest(hit, (each) => isField(each) || isControlRole(roleOf(each))) ?? labelled ?? hit;
  const [role, name] = [roleOf(element), nameOf(element)];
  if (!isControlRole(role) && (!name || (element.textContent?.length ?? 0) > MAX_NAME)) return undefined;
  const inRecord = rowOf(element) !== undefined && !element.closest(MENUS);
  return { ref: refOf(element), role, name, within: groupOf(element), beside: textsBeside(element), inRecord };
}

/** The refs of all that fit, where each text is the source of a regular expression. Copies of one control count once. */
export function locate({ role, name, within, beside = [] }: Locator): string[] {
  const compile = (source: string) => new RegExp(source, "iu");
  const [named, grouped, near] = [compile(name), compile(within ?? "^$"), beside.map(compile)];
  const found: Element[] = [];
  for (const element of descendants(document.documentElement)) {
    suspect(element);
    if (roleOf(element) !== role || !isShown(element)) continue;
    if (!isControlRole(role) && (element.textContent?.length ?? 0) > MAX_NAME) continue;
    const texts = near.length > 0 ? textsBeside(element) : [];
    if (!near.every((pattern) => texts.some((text) => pattern.test(text)))) continue;
    if (named.test(nameOf(element)) && grouped.test(groupOf(element) ?? "")) found.push(element);
  }
  const innermost = found.slice(0, 50).filter((each) => !found.some((other) => other !== each && each.contains(other)));
  const [first] = innermost;
  return innermost.filter((each) => each === first || !first || !doSame(each, first)).map((each) => refOf(each));
}

function doSame(one: Element, other: Element): boolean {
  const same = (attribute: string) => one.getAttribute(attribute) === other.getAttribute(attribute);
  if (/^(?!#$|javascript:)./.test(one.getAttribute("href") ?? "")) return same("href");
  const { form } = one as HTMLButtonElement;
  const submit = isSubmit(one) && isSubmit(other) && form !== null && form === (other as HTMLButtonElement).form;
  return submit && !rowOf(one) && ["name", "value", "formaction", "onclick"].every(same);
}

function groupOf(element: Element): string | undefined {
  const group = closest(element, (each) => each !== element && each.matches(GROUPS));
  const name = group && (nameOf(group) || (group.matches("dialog, [role$=dialog]") && "a dialog"));
  return name || undefined;
}

/** A row that only lays out a form is no record. */
function rowOf(element: Element): Element | undefined {
  const row = element.closest(ROWS);
  if (!row || row.querySelector("table")) return undefined;
  const isLayout = isField(element) ? nameOf(element) !== "" && row.children.length <= 2 : false;
  const alone = row.matches("tr") && oneLine(row.textContent ?? "") === oneLine(element.textContent ?? "");
  return (isLayout && !element.matches("[type=checkbox]")) || (alone && isSubmit(element)) ? undefined : row;
}

function textsBeside(element: Element): string[] {
  const box = rowOf(element) ?? (isField(element) ? null : neighbourhoodOf(element));
  const walker = box && element.ownerDocument.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  const texts: string[] = [];
  while (walker && texts.length < MAX_TEXTS && walker.nextNode()) {
    const { nodeValue, parentElement: parent } = walker.currentNode;
    const isOwn = !parent || element.contains(parent) || parent.closest("button, select, textarea, script, style");
    if (!isOwn && nodeValue?.trim()) texts.push(clip(oneLine(nodeValue), MAX_NAME));
  }
  return texts;
}
