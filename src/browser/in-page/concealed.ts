// The fields whose values never leave the page: passwords, also once revealed, and those that were given a secret.
import { isField, isPassword, isTag, textOf } from "./dom.js";

const DOTS = "••••••";

const passwords = new WeakSet<EventTarget>();
const sealed = new WeakMap<Element, { template: string; value: string }>();
const entered: string[] = [];

addEventListener("input", (event) => isConcealed((event.composedPath()[0] ?? document) as Element), true);

export const contentOf = (element: Element): string => (isField(element) ? element.value : textOf(element));

/** @param template what the model gave, with the secret by name */
export function seal(element: Element, template: string): void {
  sealed.set(element, { template, value: contentOf(element) });
}

/** The template that a field with a secret was filled from. Null if the field has changed since. */
export function sealOf(element: Element): string | null | undefined {
  const known = sealed.get(element);
  if (known && contentOf(element).trim() === "") return void sealed.delete(element);
  return known && (known.value === contentOf(element) ? known.template : null);
}

export function unseal(element: Element): void {
  sealed.delete(element);
}

export function isConcealed(element: Element): boolean {
  const named =
    isTag(element, "input") &&
    element.type === "text" &&
    /^pass(word|wd)$|-password$/i.test(element.autocomplete || element.name);
  if (named || isPassword(element)) passwords.add(element);
  return passwords.has(element) || sealOf(element) !== undefined;
}

/** The text shown in place of a concealed field's value. */
export function standIn(element: Element): string {
  const seal = sealOf(element);
  if (seal === undefined && isTag(element, "input") && element.value) entered.push(element.value);
  return seal ?? (contentOf(element) && DOTS);
}

/** The passwords found since the last call, so that they can be hidden wherever else they appear. */
export function takePasswords(): string[] {
  return entered.splice(0);
}
