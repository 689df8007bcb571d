import type { NamedValue } from "../../loop/requests.js";
import { oneLine } from "../../base/text.js";
import { nameOf, roleOf, valueOf } from "./aria.js";
import {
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
import { lastAimed } from "./subject.js";

/** What a person is shown of the place where an action would happen. */
export interface FormDetails {
  url: string;
  leadsTo?: { method: string; url: string };
  values: NamedValue[];
  text: string;
  /** The names of the files in its file inputs. */
  files: string[];
  box?: Box;
}

/** Of the control that was last aimed at. */
export function formDetails(): FormDetails {
  const { control, scope: around } = lastAimed();
  const page = control.ownerDocument.body ?? control.ownerDocument.documentElement;
  const form = (control as Partial<HTMLButtonElement>).form ?? control.closest("form");
  const own = around === page ? [] : fieldsOf(around);
  // A form of nothing but ticks, a row of nothing but the button and an "Are you sure?" say too little by themselves.
  const isRecord = around.matches("tr, [role=row]") && /[\p{L}\p{N}]/u.test(textWithoutControls(around));
  const telling = isRecord || own.some((each) => !isToggle(each));
  const main = closest(control, (each) => each.matches("main, [role=main]"));
  const scope = telling ? around : (main ?? page);
  // What a row has no field for may come from the form around it.
  const outer = form && telling && (own.length === 0 || !isRecord) ? fieldsOf(form) : [];
  const fields = [...new Set([...outer, ...(telling ? own : fieldsOf(scope))])];
  const inputs = [...descendants(scope)].filter((each) => isTag(each, "input"));
  return {
    url: control.ownerDocument.URL,
    leadsTo: destinationOf(control),
    values: [
      ...fields.map((field) => ({ name: nameOf(field), value: stateOf(field) })),
      ...(form ? shownHidden(form, page) : []),
    ],
    text: oneLine(deepText(scope)),
    files: inputs.flatMap(({ files }) => [...(files ?? [])].map(({ name }) => name)),
    ...(!control.matches("html, body") && { box: boxInOwnView(control, control.getBoundingClientRect()) }),
  };
}

/** @param approved the control that was last aimed at may be worked */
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

function textWithoutControls(row: Element): string {
  const controls = [...row.querySelectorAll("a, button, [role=button], [onclick]")];
  return controls.reduce((text, each) => text.replace(textOf(each), ""), textOf(row));
}

function stateOf(field: Element): string {
  if (isField(field) || isEditableRoot(field)) return valueOf(field);
  return field.ariaChecked === "true" ? "checked" : "unchecked";
}

/** A page often prints the amount above its form, and sends it in a hidden field. */
function shownHidden(form: HTMLFormElement, page: Element): NamedValue[] {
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

/** By attributes, since a field named "action" or "method" hides the form's own property. */
function destinationOf(control: Element): FormDetails["leadsTo"] {
  const { form } = control as Partial<HTMLButtonElement>;
  const submits = form && isSubmit(control);
  const read = (name: string) => control.getAttribute(`form${name}`) ?? form?.getAttribute(name);
  const address = submits ? read("action") : control.getAttribute("href");
  const url =
    typeof address === "string" && URL.canParse(address, control.baseURI) ? new URL(address, control.baseURI).href : "";
  return url.startsWith("http") ? { method: ((submits && read("method")) || "GET").toUpperCase(), url } : undefined;
}
