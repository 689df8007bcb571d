// What the journal needs to know of the page on which an action takes place, and of the page that follows it.
import { clip, idsIn, oneLine } from "../../base/text.js";
import type { NamedValue } from "../../loop/requests.js";
import { isConcealed } from "./concealed.js";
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
  textOf,
  type Field,
} from "./dom.js";
import { enteredFields, type EnteredField } from "./entered.js";
import { hasDouble, rowName, textsOf } from "./record-name.js";
import { rowOf } from "./records.js";
import { notices } from "./signs.js";
import { neighbourhoodOf } from "./twins.js";

const MAX_IDS = 3000;
const MAX_FIELDS = 300;
const MAX_ROWS = 50;
const MAX_LINES = 2000;
/** Far more than is kept, since text may be cut only after its secrets have been taken out. */
const MAX_FOLLOWED = 20_000;
const CHROME = "nav, header, footer, [role=navigation], [role=menu], [role=menubar], [role=tablist]";

export interface Setting {
  address: string;
  heading: string;
  fields: EnteredField[];
  /** The name of the row or card that the control is in, and the ids in its markup. */
  row?: { name: string; ids: string[] };
  /** The first line of the dialog that the control is in. */
  dialog?: string;
  /** The types and names of the fields that the page or the dialog shows, outside its lists. They tell a wizard's steps apart. */
  asksFor: string[];
  /** The values that the control's form shows, whoever put them there. */
  shownValues: string[];
  /** The hidden fields of the control's form. */
  hidden: NamedValue[];
  /** The words with a digit that the page shows. */
  shownIds: string[];
  /** Those that its fields hold, as on a page that shows one record as a form. */
  heldIds?: string[];
  /** The lines of the page, unless the action is typing. A receipt must not have been among them. */
  lines: string[];
  /** The first text of each row that the page lists. */
  listed: string[];
  /** Where the control leads, if it is a link to another page. */
  link?: string;
  /** The name and value that the control adds to its form, if it is a submit button. */
  submitter?: NamedValue;
  asksForPassword: boolean;
}

/** The lines of the page at the last action. */
let linesBefore: Set<string> | undefined;

export function settingOf(control: Element, form: Element | null): Setting {
  const page = control.ownerDocument;
  const text = bodyOf(page).innerText ?? "";
  linesBefore = new Set(text.split("\n"));
  const [row, dialog] = [recordAround(control), closest(control, (each) => each.matches("dialog, [role$=dialog]"))];
  const ids = row ? idsInMarkup(row) : [];
  const name = row && [rowName(row), ...(hasDouble(row) ? ids : [])].join(" ");
  const link = closest(control, (each) => each.matches("a[href]")) as HTMLAnchorElement | null;
  const leadsAway = link && /^https?:/.test(link.href) && !/^#?$/.test(link.getAttribute("href") ?? "");
  const hidden = [...(form?.querySelectorAll<HTMLInputElement>("input[type=hidden]") ?? [])];
  const heading = ["h1", "h2"].flatMap((tag) => [...page.querySelectorAll(tag)]).find(isShown);
  const rows = [...page.querySelectorAll("tbody > tr:has(td), [role=row], li")].slice(0, MAX_ROWS * 4);
  const button = control as HTMLButtonElement;
  const onPage = visibleFields(bodyOf(page));
  const held = onPage.flatMap((each) => (isToggle(each) || isConcealed(each) ? [] : idsIn(clip(each.value, 200))));
  return {
    address: page.URL,
    heading: clip(oneLine(heading ? textOf(heading) : page.title), 200),
    fields: enteredFields(control, form),
    // A row that a symbol names only lays buttons out.
    ...(row && name && /[\p{L}\p{N}]/u.test(name) && { row: { name, ids } }),
    ...(dialog && { dialog: textsOf(dialog)[0] ?? "" }),
    asksFor: [...new Set((dialog ? visibleFields(dialog) : onPage).map(kindOf))].sort(),
    shownValues: form
      ? visibleFields(form).flatMap((each) => (isToggle(each) || isConcealed(each) ? [] : clip(each.value, 200) || []))
      : [],
    hidden: hidden.slice(0, 100).map(({ name, value }) => ({ name, value: clip(value, 200) })),
    shownIds: [...new Set(idsIn(text))].slice(0, MAX_IDS),
    heldIds: [...new Set(held)].slice(0, MAX_IDS),
    lines:
      isTag(control, "select") || isToggle(control) || !isField(control)
        ? [...linesBefore].slice(0, MAX_LINES).map((line) => clip(line, 500))
        : [],
    listed: rows
      .filter((each) => !each.closest(CHROME))
      .slice(0, MAX_ROWS)
      .flatMap((each) => textsOf(each)[0] ?? []),
    ...(leadsAway && { link: link.href }),
    ...(isSubmit(control) && button.name && { submitter: { name: button.name, value: button.value } }),
    asksForPassword: asksForPassword(),
  };
}

/** What the page shows that it did not show at the last action. On a new page, its notices and then its main text. */
export function whatFollowed(): { text: string; asksForPassword: boolean } {
  const main = (!linesBefore && document.querySelector<HTMLElement>("main, [role=main]")) || bodyOf(document);
  const lines = (main.innerText ?? "").split("\n").filter((line) => !linesBefore?.has(line));
  const first = linesBefore ? [] : notices().flatMap(({ text }) => (text.endsWith("…") ? [] : text));
  const text = [...new Set([...first, ...lines].map(oneLine))].filter(Boolean).join(" | ");
  return { text: clip(text, MAX_FOLLOWED), asksForPassword: asksForPassword() };
}

function visibleFields(scope: Element): Field[] {
  return [...descendants(scope)]
    .filter(isField)
    .slice(0, MAX_FIELDS)
    .filter((each) => isShown(each) && !rowOf(each));
}

const kindOf = ({ type, name }: Field) => `${type} ${/\d/.test(name) ? "" : name}`;

/** Whether the page has a sign-in form: a password with no more than a name and a company, and nothing filled in but a user. */
export function asksForPassword(): boolean {
  const fields = [...descendants(document.documentElement)].filter(isField);
  const password = fields.find((each) => isPassword(each) && each.autocomplete !== "new-password" && isShown(each));
  const others = fields.filter(
    (each) => each !== password && each.form === password?.form && !isToggle(each) && isShown(each),
  );
  const isOfSignIn = (each: Field) =>
    each.value === "" ||
    isTag(each, "select") ||
    /username|email/.test(`${each.autocomplete} ${each.type} ${each.name}`);
  return password !== undefined && others.length <= 2 && others.every(isOfSignIn);
}

/** A text field belongs to its form and not to its row, since a key that is pressed in it acts on the whole form. */
export function recordAround(control: Element): Element | null | undefined {
  if (isToggle(control)) return rowOf(control);
  if (isField(control) || control.matches("html, body")) return undefined;
  const labelOf = (each: Element) => (isTag(each, "input") ? each.value : (each.textContent ?? ""));
  const label = labelOf(control);
  const others = [...control.ownerDocument.getElementsByTagName(control.localName)].slice(0, 2000);
  const hasNamesake = others.some((each) => each !== control && labelOf(each) === label);
  return rowOf(control) ?? (hasNamesake ? neighbourhoodOf(control) : undefined);
}

function idsInMarkup(row: Element): string[] {
  const elements = [row, ...row.querySelectorAll("*")].slice(0, 100);
  const attributes = elements.flatMap((each) => [...each.attributes]);
  const naming = attributes.filter(({ name }) => /^(id|value|href|(form)?action|onclick|data-.*)$/.test(name));
  return [...new Set(idsIn([textOf(row), ...naming.map(({ value }) => value)].join(" ")))].slice(0, 100);
}
