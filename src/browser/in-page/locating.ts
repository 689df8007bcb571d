import { oneLine } from "../../base/text.js";
import type { Target } from "../../loop/actions.js";
import type { Locator } from "../../loop/routine.js";
import { isControl, isControlRole, nameOf, roleOf, statesOf } from "./aria.js";
import { closest, descendants, focused, isForeignFrame, isShown, isSubmit, isTag, ROWS } from "./dom.js";
import { hitAt } from "./geometry.js";
import { suspect } from "./hosts.js";
import { isRecordControl, textsBeside, type Neighbour } from "./records.js";
import { elementOf, refOf } from "./refs.js";

const GROUPS = "dialog, form, fieldset, [role=dialog], [role=alertdialog], [role=form], [role=group]";
const CHOICES = "option, [role=option], [type=radio], [role=radio], [role=menuitemradio]";
const CHOICE_GROUPS = "[role=listbox], [role=radiogroup], [role=menu], fieldset, form, body";
const MAX_NAME = 300;

export interface Located extends Omit<Locator, "beside"> {
  ref: string;
  beside: Neighbour[];
  choices: string[];
  /** For a control that a click turns on or off. */
  checked?: boolean;
  /** The control belongs to one record in a list, so the choice of record matters. */
  inRecord: boolean;
}

/** The control at a target, or the focused control if `target` is null. Undefined if nothing there has a name. */
export function describeTarget(target: Target | null): Located | undefined {
  const hit = !target ? focused() : target.ref === undefined ? hitAt(target)?.element : elementOf(target.ref);
  if (!hit || isForeignFrame(hit) || hit.matches("body, html, canvas")) return undefined;
  const labelled = target?.ref === undefined ? hit.closest("label")?.control : undefined;
  const element = closest(hit, isControl) ?? labelled ?? hit;
  const [role, name] = [roleOf(element), nameOf(element)];
  if (!isControlRole(role) && (!name || (element.textContent?.length ?? 0) > MAX_NAME)) return undefined;
  const toggles = /^(checkbox|switch|menuitemcheckbox)$/.test(role) || element.hasAttribute("aria-pressed");
  return {
    ...{ ref: refOf(element), role, name, within: groupOf(element), beside: textsBeside(element) },
    ...{ inRecord: isRecordControl(element), choices: choicesAt(element) },
    ...(toggles && { checked: statesOf(element).some((state) => state === "checked" || state === "pressed") }),
  };
}

/** The refs of the matching elements. Each text is a regular expression. Copies of one control count once. */
export function locate({ role, name, within, beside = [] }: Locator): string[] {
  const compile = (source: string) => new RegExp(source, "iu");
  const [named, grouped, near] = [compile(name), compile(within ?? "^$"), beside.map(compile)];
  const found: Element[] = [];
  for (const element of descendants(document.documentElement)) {
    suspect(element);
    if (roleOf(element) !== role || !isShown(element)) continue;
    if (!isControlRole(role) && (element.textContent?.length ?? 0) > MAX_NAME) continue;
    const texts =
      near.length > 0 ? textsBeside(element).map(({ column, text }) => (column ? `${column}: ${text}` : text)) : [];
    if (!near.every((pattern) => texts.some((text) => pattern.test(text)))) continue;
    if (named.test(nameOf(element)) && grouped.test(groupOf(element) ?? "")) found.push(element);
  }
  const innermost = found.slice(0, 50).filter((each) => !found.some((other) => other !== each && each.contains(other)));
  const [first] = innermost;
  const distinct = innermost.filter((each) => each === first || !first || !haveSameEffect(each, first));
  return distinct.map((each) => refOf(each));
}

function haveSameEffect(one: Element, other: Element): boolean {
  const same = (attribute: string) => one.getAttribute(attribute) === other.getAttribute(attribute);
  if (one.closest(ROWS) !== other.closest(ROWS) && (isRecordControl(one) || isRecordControl(other))) return false;
  if (/^(?!#(?!\/.)|javascript:)./.test(one.getAttribute("href") ?? "")) return same("href") && same("onclick");
  const { form } = one as HTMLButtonElement;
  const submit = isSubmit(one) && isSubmit(other) && form !== null && form === (other as HTMLButtonElement).form;
  return submit && ["name", "value", "formaction", "onclick"].every(same);
}

/** The names of the choices that a control offers, or is one of. */
function choicesAt(element: Element): string[] {
  const group = isTag(element, "select") ? element : closest(element, (each) => each.matches(CHOICE_GROUPS));
  const isChoice = /^(option|radio|menuitemradio)$/.test(roleOf(element));
  const choices = group === element || isChoice ? (group?.querySelectorAll(CHOICES) ?? []) : [];
  return [...choices].slice(0, 300).map((each) => (isTag(each, "option") ? oneLine(each.label) : nameOf(each)));
}

function groupOf(element: Element): string | undefined {
  const group = closest(element, (each) => each !== element && each.matches(GROUPS));
  const name = group && (nameOf(group) || (group.matches("dialog, [role$=dialog]") && "a dialog"));
  return name || undefined;
}
