import { describe } from "./aria.js";
import { announceChange, isDisabled, isTag, Refusal } from "./dom.js";
import { elementOf } from "./refs.js";
import { subjectOf, type Subject } from "./subject.js";

// Files are built here from their bytes, so the browser is never given a path that it could follow.
let parts: Uint8Array<ArrayBuffer>[] = [];
let staged: File[] = [];
let chosen: HTMLInputElement | undefined;

export function clearStaged(): void {
  [parts, staged] = [[], []];
}

export function stageBytes(base64: string): void {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  parts.push(bytes);
}

export function stageFile(name: string, type: string): void {
  staged.push(new File(parts, name, { type }));
  parts = [];
}

export function chooseInput(input: HTMLInputElement): void {
  chosen = input;
}

/** Returns false unless the element is a file input or its label. */
export function chooseInputOf(ref: string): boolean {
  const element = elementOf(ref);
  const input = isTag(element, "label") ? element.control : element;
  if (!isTag(input, "input") || input.type !== "file") return false;
  chosen = input;
  return true;
}

/** Checks the chosen input against the files, before any is sent to the page. */
export function aimFiles(files: { name: string; type: string }[]): Subject {
  if (!chosen) throw new Refusal("No file chooser is open.");
  const { accept, multiple } = chosen;
  if (isDisabled(chosen)) throw new Refusal(`${describe(chosen)} is disabled.`);
  if (files.length > 1 && !multiple) throw new Refusal(`${describe(chosen)} takes one file at a time.`);
  const kinds = accept.toLowerCase().match(/\.[\w.+-]+(?=\s*(,|$))|[\w-]+\/[\w.+*-]+/g) ?? [];
  const fits = ({ name, type }: (typeof files)[number], kind: string) =>
    kind.startsWith(".") ? name.toLowerCase().endsWith(kind) : kind === "*/*" || type.startsWith(kind.replace("*", ""));
  const unfit = files.find((file) => kinds.length > 0 && !kinds.some((kind) => fits(file, kind)));
  if (unfit) throw new Refusal(`${describe(chosen)} takes only ${accept}, which ${unfit.name} is not.`);
  const subject = subjectOf(chosen, false);
  const names = files.map(({ name }) => name).join("\n");
  const { values = [], text = "" } = subject.details ?? {};
  const details = { values: [...files.map(({ name }) => ({ name: "File", value: name })), ...values], text };
  return { ...subject, details, text: `${names}\n${subject.text}` };
}

function takeTransfer(): DataTransfer {
  const transfer = new DataTransfer();
  for (const file of staged.splice(0)) transfer.items.add(file);
  return transfer;
}

/** Returns the names of the files that the input held before. */
export function attachStaged(): string[] {
  if (!chosen) return [];
  const replaced = [...(chosen.files ?? [])].map(({ name }) => name);
  chosen.files = takeTransfer().files;
  announceChange(chosen);
  chosen = undefined;
  return replaced;
}

/** Returns false if the element accepts no dropped files, which it shows by not cancelling `dragover`. */
export function dropStaged(ref: string): boolean {
  const [element, dataTransfer] = [elementOf(ref), takeTransfer()];
  const isTaken = (type: string) =>
    !element.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true, composed: true }));
  isTaken("dragenter");
  const takes = isTaken("dragover");
  isTaken(takes ? "drop" : "dragleave");
  return takes;
}
