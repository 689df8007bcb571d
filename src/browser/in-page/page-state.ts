import { describe, nameOf } from "./aria.js";
import { isConcealed, seal, sealOf } from "./concealed.js";
import { announceChange, descendants, isEditableRoot, isField, isShown, isTag, isToggle, type Field } from "./dom.js";
import { edited, isEntered } from "./edits.js";

export interface SavedField {
  /** Identifies the field after a reload. */
  key: string;
  control: string;
  /** Null for what is never saved: a password or a chosen file. */
  value: string | boolean | string[] | null;
  /** The text that the field was filled from, with placeholders for its secrets. */
  template?: string;
  /** The page's own script gave it this value, so it is none of a submission's values. */
  byPage?: true;
}

export type StorageItems = [key: string, value: string][];

export interface PageState {
  origin: string;
  title: string;
  scroll: { x: number; y: number };
  fields: SavedField[];
  local: StorageItems;
  session: StorageItems;
}

type Editable = Field | HTMLElement;

export function captureState(): PageState {
  const all = editables();
  const changed = new Set(all.filter((element) => wasEdited(element) && isShown(element)));
  const fields = keyed(all.slice(0, all.findLastIndex((element) => changed.has(element)) + 1))
    .filter(({ element }) => changed.has(element))
    .map(({ key, element }) => ({
      key,
      control: describe(element),
      value: read(element),
      template: sealOf(element) ?? undefined,
      ...(!isEntered(element) && { byPage: true as const }),
    }));
  return {
    origin: location.origin,
    title: document.title,
    scroll: { x: scrollX, y: scrollY },
    fields,
    local: itemsOf("localStorage"),
    session: itemsOf("sessionStorage"),
  };
}

/**
 * Restores the fields that differ, and returns the fields that did not already hold their value.
 * @param origin the origin that the values belong to. The page may have navigated since it was checked.
 */
export function restoreFields(fields: SavedField[], checkOnly: boolean, origin: string): SavedField[] {
  if (origin !== location.origin) return fields;
  const present = new Map(keyed(editables()).map(({ key, element }) => [key, element]));
  return fields.filter(({ key, value, template, byPage }) => {
    const element = present.get(key);
    // A field that is hidden now would submit a value that nobody can see.
    if (!element || !isShown(element)) return true;
    if (template !== undefined && sealOf(element) === template) return false;
    if (value === null) return true;
    if (!byPage) edited.add(element);
    if (JSON.stringify(read(element)) === JSON.stringify(value)) return false;
    if (checkOnly || element.matches(":disabled")) return true;
    write(element, value);
    if (byPage) edited.delete(element);
    if (template !== undefined) seal(element, template);
    return true;
  });
}

export function restoreStorage(local: StorageItems, session: StorageItems): void {
  for (const [key, value] of local) localStorage.setItem(key, value);
  sessionStorage.clear();
  for (const [key, value] of session) sessionStorage.setItem(key, value);
}

export function restoreScroll(x: number, y: number): void {
  scrollTo({ left: x, top: y, behavior: "instant" });
}

function editables(): Editable[] {
  return [...descendants(document.documentElement)].filter((element): element is Editable => {
    return isField(element) || (element.hasAttribute("contenteditable") && isEditableRoot(element));
  });
}

/** A key counts the similar fields before it, so `elements` must begin with the page's first field. */
export function keyed<E extends Element>(elements: E[]): { key: string; element: E }[] {
  const seen = new Map<string, number>();
  const found = [];
  for (const element of elements) {
    // Ids are left for last, since frameworks make up new ones on every load.
    const name = element.getAttribute("name") ?? element.ariaLabel ?? (nameOf(element) || element.id);
    const kind = `${element.localName} ${element.getAttribute("type")} ${name} ${isToggle(element) ? element.value : ""}`;
    const place = seen.get(kind) ?? 0;
    seen.set(kind, place + 1);
    found.push({ key: `${kind} ${place}`, element });
  }
  return found;
}

function wasEdited(element: Editable): boolean {
  if (edited.has(element)) return true;
  if (isToggle(element)) return element.checked !== element.defaultChecked;
  if (isTag(element, "select")) {
    const preset = [...element.options].some((option) => option.defaultSelected);
    return preset
      ? [...element.options].some((option) => option.selected !== option.defaultSelected)
      : element.selectedIndex > 0;
  }
  return isField(element) && element.value !== (element as HTMLInputElement).defaultValue;
}

function read(element: Editable): SavedField["value"] {
  if (isConcealed(element) || (isTag(element, "input") && element.type === "file")) return null;
  if (isToggle(element)) return element.checked;
  if (isTag(element, "select")) return [...element.selectedOptions].map((option) => option.value);
  return isField(element) ? element.value : element.innerText;
}

/** This world has its own view of the DOM, so a setter that React put on the element is bypassed and React notices. */
function write(element: Editable, value: string | boolean | string[]): void {
  if (typeof value === "boolean") return element.click();
  if (Array.isArray(value)) {
    const options = [...(element as HTMLSelectElement).options];
    // The options may depend on a field that is still being restored.
    if (!value.every((wanted) => options.some((option) => option.value === wanted))) return;
    for (const option of options) option.selected = value.includes(option.value);
  } else if (isField(element)) element.value = value;
  else element.innerText = value;
  announceChange(element);
}

function itemsOf(area: "localStorage" | "sessionStorage"): StorageItems {
  try {
    const storage = window[area];
    return Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "")
      .sort()
      .map((key) => [key, storage.getItem(key) ?? ""]);
  } catch {
    // A blank page, an error page or a sandboxed one has no storage.
    return [];
  }
}
