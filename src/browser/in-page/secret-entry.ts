// Key events go to whichever frame has the focus when they arrive. So a secret is inserted from inside the page, in the
// same event-loop turn that checks the field's origin.
import { describe } from "./aria.js";
import { contentOf, isConcealed, seal, sealOf } from "./concealed.js";
import { descendants, focused, isEditableRoot, isShown, isTag, Refusal } from "./dom.js";
import { elementOf } from "./refs.js";
import { rules } from "./rules.js";

const TEXT_TYPES = /^(text|password|email|tel|number|search|url)$/;
const WIDEST_BOX = 80;

let target: { fields: HTMLElement[]; origin: string } | undefined;

// Text that is dragged could be dropped in a frame of another site.
addEventListener(
  "dragstart",
  (event) => rules.hasSecrets && !(event.composedPath()[0] as Partial<HTMLElement>).draggable && event.preventDefault(),
  true,
);

const originOf = (element: Element) => element.ownerDocument.defaultView?.origin ?? "null";

/** Chooses the field for a secret, or the row of one-character boxes. Returns the addresses that would get it. */
export function aimSecret(ref?: string): { addresses: string[]; boxes: number; own: number } {
  const element = ref === undefined ? focused() : elementOf(ref);
  const takesText =
    element &&
    (isTag(element, "input") ? TEXT_TYPES.test(element.type) : isTag(element, "textarea") || isEditableRoot(element));
  if (!element || !takesText) throw new Refusal("A secret can be typed only into a text field.");
  const field = element as HTMLInputElement;
  target = { fields: boxesWith(field), origin: originOf(field) };
  const action = field.form?.getAttribute("action");
  const sentTo = action && URL.canParse(action, field.baseURI) ? new URL(action, field.baseURI).href : "";
  return {
    addresses: [target.origin, ...(sentTo.startsWith("http") ? [sentTo] : [])],
    boxes: target.fields.length,
    own: target.fields.indexOf(field),
  };
}

/** Inserts `text` into the chosen field, or into one of its boxes. Returns whether the text was accepted. */
export function enterSecret(
  text: string,
  template: string,
  { box, replace }: { box: number; replace: boolean },
): boolean {
  const field = target?.fields[box];
  if (!field?.isConnected || originOf(field) !== target?.origin) throw new Refusal("The field has left the page.");
  field.focus();
  if (replace && "select" in field) (field as HTMLInputElement).select();
  else if (replace) field.ownerDocument.getSelection()?.selectAllChildren(field);
  if (focused() !== field) throw new Refusal(`${describe(field)} would not take the focus.`);
  const key = text.length === 1 ? text : "Unidentified";
  const press = (type: string) =>
    field.dispatchEvent(new KeyboardEvent(type, { key, bubbles: true, cancelable: true, composed: true }));
  // Only this command makes the input events that a person's typing makes.
  const wanted = text.length > 1 || press("keydown");
  if (wanted && focused() === field) field.ownerDocument.execCommand("insertText", false, text);
  press("keyup");
  const held = contentOf(field);
  // With anything else in the field, the template is not all that it holds.
  seal(field, held === text ? template : "••••••");
  const plain = (each: string) => each.replace(/[\s-]/g, "");
  return !wanted || plain(held).includes(plain(text));
}

/** The text before and after the selection in the focused password field. Null for any other field. */
export function passwordSoFar(): [before: string, after: string] | null {
  const field = focused();
  if (!isTag(field, "input") || !isConcealed(field)) return null;
  const { value, selectionStart, selectionEnd } = field;
  return [value.slice(0, selectionStart ?? value.length), value.slice(selectionEnd ?? value.length)];
}

/** Whether keys would edit part of a secret, after which redaction might not recognise it. */
export function editsSecret(element: Element): boolean {
  if (sealOf(element) === undefined) return false;
  const { selectionStart, selectionEnd } = element as Partial<HTMLInputElement>;
  const selected =
    typeof selectionStart !== "number"
      ? String(element.ownerDocument.getSelection()).trim().length
      : (selectionEnd ?? 0) - selectionStart;
  return selected < contentOf(element).trim().length;
}

function boxesWith(field: HTMLInputElement): HTMLElement[] {
  const isBox = (each: Element): each is HTMLInputElement =>
    isTag(each, "input") &&
    each.type === field.type &&
    isShown(each) &&
    (each.maxLength === 1 || (each.offsetWidth <= WIDEST_BOX && each.offsetWidth === field.offsetWidth));
  let around = isBox(field) ? field.parentElement : null;
  let boxes: HTMLElement[] = [field];
  for (let level = 0; around && level < 3 && boxes.length < 4; level++, around = around.parentElement) {
    boxes = [...descendants(around)].filter(isBox);
  }
  return boxes.length >= 4 && boxes.length <= 12 ? boxes : [field];
}
