import { clip, oneLine } from "../../base/text.js";
import type { Proposal } from "../../loop/requests.js";
import { describe, isControl, nameOf, roleOf, valueOf } from "./aria.js";
import {
  bodyOf,
  closest,
  descendants,
  isField,
  isPassword,
  isShown,
  isSubmit,
  isTag,
  isToggle,
  Refusal,
  type Field,
} from "./dom.js";
import { boxInOwnView } from "./geometry.js";
import { guardedAt, guardedBeside } from "./guarded.js";
import { settingOf, type Setting } from "./setting.js";

/** What an action was about, in the terms that the journal compares. */
export interface Subject {
  control: string;
  role?: string;
  /** The visible values and text of the form, row or dialog around the control. */
  text: string;
  /** The same, separated for a person to read, and without the fields that hold nothing. */
  details?: Pick<Proposal, "values" | "text">;
  /** Absent for an action that is not aimed at a page, such as a script. */
  setting?: Setting;
  /** The action asks the browser to send a form. */
  submits?: true;
  /** A form of just a name and a password, of just one of the two, or of just a one-time code. */
  login?: "password" | "half" | "code";
  /** The control is a password field. */
  conceals?: true;
  /** The control that the action would activate, if it needs a person's approval. */
  guarded?: string;
  /** The control's left, top, right and bottom on the page, unless it is in a frame of another site. */
  place?: { url: string; box: [number, number, number, number] };
}

interface Aim {
  control: Element;
  scope: Element;
  /** The control that was last aimed at outside a dialog. */
  opener?: Element;
}

let aimed: Aim | undefined;

export function lastAimed(): Aim {
  if (!aimed) throw new Refusal("The page has changed.");
  return aimed;
}

const LOGIN_NAME = /user|log.?in|sign.?in|e-?mail|^name\b/i;
const LOGIN_CODE = /one.?time|otp|2fa|mfa|verif|authenticat|passcode|security code|^code\b/i;

/**
 * @param submits treat a field as its form's submit button, since Enter in the field presses that button
 * @param shortcut the page may treat the keys as a press of a nearby button
 */
export function subjectOf(element: Element, submits: boolean, shortcut = false): Subject {
  const control = closest(element, isControl) ?? element;
  const form = (control as Partial<HTMLButtonElement>).form ?? closest(control, (each) => isTag(each, "form"));
  const around = closest(control, (each) => each.matches("tr, [role=row], dialog, [role=dialog], [role=alertdialog]"));
  const formFields = form ? fieldsIn(form) : [];
  // A form that is only a button says nothing by itself, and a row that is only layout says less than its form.
  const useForm =
    form &&
    formFields.length > 0 &&
    !(around?.contains(form) ?? false) &&
    (!around || isField(control) || isSubmit(control));
  const page = bodyOf(control.ownerDocument);
  const scope = useForm ? form : (around ?? page);
  const fields = fieldsIn(scope).map((field) => ({ name: nameOf(field), value: valueOf(field).replace(/\n/g, " ") }));
  const values = fields.map(({ name, value }) => `${name}: ${value}`);
  const text = oneLine((scope as HTMLElement).innerText ?? "");
  const button =
    submits && isTag(control, "input") && isField(control) && form && [...descendants(form)].find(isSubmit);
  const kind = loginKind(form ? formFields : looseFieldsNear(control));
  const login = kind && form && isAboutAnAmount(form) ? undefined : kind;
  const entering =
    (isField(control) || (control as HTMLElement).isContentEditable) &&
    (shortcut || (submits && !button && isTag(control, "input")));
  const guarded = (button && guardedAt(button)) || (entering && guardedBeside(control)) || guardedAt(element);
  const isInDialog = closest(control, (each) => each.matches("dialog, [role$=dialog]")) !== null;
  aimed = { control: guarded ?? (button || control), scope, opener: isInDialog ? aimed?.opener : control };
  return {
    ...(guarded && { guarded: describe(guarded) }),
    control: describe(button || control),
    ...(window === top && { place: placeOf(aimed.control) }),
    role: roleOf(button || control),
    text: clip([...values, text].join("\n"), 100_000),
    details: {
      values: fields.filter(({ value }) => /[\p{L}\p{N}•]/u.test(value) && value !== "unchecked"),
      text: clip(text, 2000),
    },
    setting: settingOf(button || control, form),
    ...(form && isSubmit(button || control) && { submits: true }),
    ...(login && { login }),
    ...(isPassword(control) && { conceals: true }),
  };
}

function placeOf(control: Element): Subject["place"] {
  const { left, top, right, bottom } = boxInOwnView(control);
  const [x, y] = [(value: number) => Math.round(value + scrollX), (value: number) => Math.round(value + scrollY)];
  return { url: document.URL, box: [x(left), y(top), x(right), y(bottom)] };
}

function fieldsIn(scope: Element): Field[] {
  const fields: Field[] = [];
  for (const element of descendants(scope)) {
    if (isField(element) && isShown(element) && fields.push(element) >= 300) break;
  }
  return fields;
}

/** For a page with no form element: the fields that share a container, other than the body, with the control. */
function looseFieldsNear(control: Element): Field[] {
  let box = control.parentElement;
  for (let level = 0; box && !isTag(box, "body") && level < 5; level++, box = box.parentElement) {
    const fields = fieldsIn(box).filter((field) => field !== control);
    // With several buttons, there is no telling which of them the fields belong to.
    if (box.querySelectorAll("form, button:not([type=button]), [type=submit]").length > 1) break;
    if (fields.length > 0) return fieldsIn(box).filter((field) => !field.form);
  }
  return [];
}

/**
 * Whether the form, or the text just before it, shows an amount of money or a number that a hidden field sends. Such a
 * form confirms something, and is not a sign-in. Text after the form is left out, since footers have years and versions.
 */
function isAboutAnAmount(form: Element): boolean {
  const text = [form.previousElementSibling, form]
    .map((each) => (each as HTMLElement | null)?.innerText ?? "")
    .join("\n");
  const currency = `(\\p{Sc}|\\b(${Intl.supportedValuesOf("currency").join("|")})\\b)`;
  if (
    new RegExp(
      `${currency}\\s?\\d|\\d\\s?${currency}|(?<![\\p{L}\\d.])\\d+([.,' ]\\d{3})*[.,]\\d\\d(?![.,]?\\d)`,
      "u",
    ).test(text)
  )
    return true;
  const shown: string[] = text.match(/\d\d+/g) ?? [];
  return [...form.querySelectorAll<HTMLInputElement>("input[type=hidden]")].some(({ value }) => shown.includes(value));
}

const hints = (field: Field) => [field.type, field.autocomplete, field.name, nameOf(field)];

export const asksForCode = (field: Field): boolean => hints(field).some((hint) => LOGIN_CODE.test(hint));

function loginKind(all: Field[]): Subject["login"] {
  const fields = all.filter((field) => !isToggle(field));
  const others = fields.filter((field) => !isPassword(field));
  const looksLike = (pattern: RegExp) => others.every((field) => hints(field).some((hint) => pattern.test(hint)));
  if (fields.length === 2 && others.length === 1 && looksLike(LOGIN_NAME)) return "password";
  const boxes =
    fields.length >= 4 && fields.length <= 8 && fields.every((field) => field.getAttribute("maxlength") === "1");
  if (boxes || (fields.length === 1 && others.length === 1 && looksLike(LOGIN_CODE))) return "code";
  const typed = fields.filter((field) => !isTag(field, "select") && !field.readOnly);
  const isName = (field: Field) => hints(field).some((hint) => LOGIN_NAME.test(hint));
  return typed.length === 1 && typed.every((field) => isPassword(field) || isName(field)) ? "half" : undefined;
}
