import { oneLine } from "../../base/text.js";
import type { NamedValue } from "../../loop/requests.js";
import { nameOf, roleOf, valueOf } from "./aria.js";
import {
  bodyOf,
  closest,
  descendants,
  isEditableRoot,
  isField,
  isShown,
  isSubmit,
  isTag,
  isToggle,
  textOf,
  type Box,
} from "./dom.js";
import { deepText } from "./facts.js";
import { boxInOwnView } from "./geometry.js";
import { raiseGuard } from "./guarded.js";
import { overviewOf, type PageOverview } from "./overview.js";
import { lastAimed } from "./subject.js";
import { noteValues } from "./values-guard.js";

const MAX_UNSHOWN = 1000;
const MAX_BOXES = 1000;

/** What a person is shown of the place where an action would happen. */
interface FormDetails {
  url: string;
  leadsTo?: { method: string; url: string };
  values: NamedValue[];
  text: string;
  files: string[];
  box?: Box;
  /** The place of the form, row or dialog. */
  around?: Box;
  overview: PageOverview;
  unshown: NamedValue[];
}

export function formDetails(): FormDetails {
  const { control, scope: around, opener } = lastAimed();
  const page = bodyOf(control.ownerDocument);
  const form = (control as Partial<HTMLButtonElement>).form ?? control.closest("form");
  const own = around === page ? [] : fieldsOf(around);
  // Too vague to show alone: a form of only checkboxes, a row with only the button, and an "Are you sure?" dialog.
  const isRecord = around.matches("tr, [role=row]") && /[\p{L}\p{N}]/u.test(textWithoutControls(around));
  const isSpecific = isRecord || own.some((each) => !isToggle(each));
  const main = closest(control, (each) => each.matches("main, [role=main]"));
  const scope = isSpecific ? around : (main ?? page);
  // A row's values may come from the form around it.
  const outer = form && isSpecific && (own.length === 0 || !isRecord) ? fieldsOf(form) : [];
  const fields = [...new Set([...outer, ...(isSpecific ? own : fieldsOf(scope))])];
  noteValues(control, fields);
  const inputs = [...descendants(scope)].filter((each) => isTag(each, "input"));
  return {
    url: control.ownerDocument.URL,
    leadsTo: destinationOf(control),
    values: [
      ...fields.map((field) => ({ name: nameOf(field), value: stateOf(field) })),
      ...(form ? hiddenValuesShownOnPage(form, page) : []),
    ],
    text: oneLine(deepText(scope)),
    files: inputs.flatMap(({ files }) => [...(files ?? [])].map(({ name }) => name)),
    ...(!control.matches("html, body") && { box: boxInOwnView(control) }),
    ...(isSpecific && { around: boxInOwnView(scope, extentOf(scope, fields)) }),
    overview: overviewOf(control, outer.length > 0 && form ? form : scope, opener),
    unshown: unshownValues(),
  };
}

/** The hidden fields and `meta` tags, where a page keeps its tokens. */
export function unshownValues(): NamedValue[] {
  const holders = [...descendants(document.documentElement)].filter((each) => each.matches("input[type=hidden], meta"));
  return holders.slice(0, MAX_UNSHOWN).flatMap((each) => {
    const [name, value] = [each.getAttribute("name"), isTag(each, "input") ? each.value : each.getAttribute("content")];
    return name && value ? { name, value } : [];
  });
}

/** @param approved whether the control that was last aimed at may be activated */
export function guardControls(approved: boolean): void {
  raiseGuard(approved ? lastAimed().control : undefined);
}

const TOGGLE_ROLE = /^(checkbox|switch|radio)$/;

function fieldsOf(scope: Element): Element[] {
  const all = new Set([...descendants(scope), ...(isTag(scope, "form") ? scope.elements : [])]);
  return [...all].filter((each) => {
    const holdsValue = isField(each) || isEditableRoot(each) || TOGGLE_ROLE.test(each.role ?? "");
    const unchosen = holdsValue && roleOf(each) === "radio" && stateOf(each) === "unchecked";
    return holdsValue && !unchosen && isShown(each) && !(isTag(each, "input") && each.type === "file");
  });
}

/** Where the words and fields are. A form's own box is often as wide as the page. */
function extentOf(scope: Element, fields: Element[]): Box {
  const page = scope.ownerDocument;
  const [walker, range] = [page.createTreeWalker(scope, NodeFilter.SHOW_TEXT), page.createRange()];
  const boxes = fields.map((field) => field.getBoundingClientRect());
  while (boxes.length < MAX_BOXES && walker.nextNode()) {
    range.selectNode(walker.currentNode);
    if (walker.currentNode.nodeValue?.trim()) boxes.push(range.getBoundingClientRect());
  }
  const drawn = boxes.filter(({ width, height }) => width > 0 && height > 0);
  const sides = (side: keyof Box) => drawn.map((box) => box[side]);
  if (drawn.length === 0) return scope.getBoundingClientRect();
  return {
    ...{ left: Math.min(...sides("left")), top: Math.min(...sides("top")) },
    ...{ right: Math.max(...sides("right")), bottom: Math.max(...sides("bottom")) },
  };
}

function textWithoutControls(row: Element): string {
  const controls = [...row.querySelectorAll("a, button, [role=button], [onclick]")];
  return controls.reduce((text, each) => text.replace(textOf(each), ""), textOf(row));
}

function stateOf(field: Element): string {
  if (isField(field) || isEditableRoot(field)) return valueOf(field);
  return field.ariaChecked === "true" ? "checked" : "unchecked";
}

/** A page often prints the amount above its form, and sends it in a hidden field. */
function hiddenValuesShownOnPage(form: HTMLFormElement, page: Element): NamedValue[] {
  const hidden = [...form.elements].filter(
    (each) => isTag(each, "input") && each.type === "hidden",
  ) as HTMLInputElement[];
  const plain = (text: string) =>
    ` ${oneLine(text.replace(/(?<=\d),(?=\d{3})|\.00\b/g, "").replace(/[^\p{L}\p{N}]/gu, " "))} `;
  const shown = hidden.length > 0 ? plain(deepText(page)) : "";
  return hidden
    .filter(({ value }) => value.length > 1 && plain(value).trim() && shown.includes(plain(value)))
    .map(({ name, value }) => ({ name, value }));
}

/** Reads attributes, since a field named "action" or "method" hides the form's own property. */
function destinationOf(control: Element): FormDetails["leadsTo"] {
  const { form } = control as Partial<HTMLButtonElement>;
  const submits = form && isSubmit(control);
  const read = (name: string) => control.getAttribute(`form${name}`) ?? form?.getAttribute(name);
  const address = submits ? read("action") : control.getAttribute("href");
  const url =
    typeof address === "string" && URL.canParse(address, control.baseURI) ? new URL(address, control.baseURI).href : "";
  return url.startsWith("http") ? { method: ((submits && read("method")) || "GET").toUpperCase(), url } : undefined;
}
