// Names a row or a card by words that stay the same when its state changes, as from "Due" to "Paid".
import { clip, oneLine } from "../../base/text.js";

const MAX_TEXTS = 12;
const MAX_SIBLINGS = 200;

/** Such as "INV-7001" or "#7001", and not an amount or a date. */
const REFERENCE = /^(\p{L}+[-_/]?|#)\p{N}{2,}[\p{L}\p{N}/_-]*$/u;

/** Whether another row reads just as this one does. */
export function hasDouble(row: Element): boolean {
  const own = textsOf(row).join();
  const siblings = [...(row.parentElement?.children ?? [])].slice(0, MAX_SIBLINGS);
  return siblings.some((sibling) => sibling !== row && textsOf(sibling).join() === own);
}

/** The row's reference, if it has one. Otherwise its first texts: up to the first number, and as many more as it takes to tell the row from the others. */
export function rowName(row: Element): string {
  const own = textsOf(row);
  const siblings = [...(row.parentElement?.children ?? [])].filter((each) => each !== row).slice(0, MAX_SIBLINGS);
  const shared = siblings.map((sibling) => {
    const other = textsOf(sibling);
    const differs = own.findIndex((text, index) => text !== other[index]);
    return differs < 0 ? own.length : differs;
  });
  const firstNumber = own.findIndex((text) => /\p{N}/u.test(text));
  const id = own[firstNumber] ?? "";
  if (REFERENCE.test(id) && siblings.every((sibling) => !textsOf(sibling).includes(id))) return id;
  return own.slice(0, Math.max(firstNumber, 0, ...shared) + 1).join(" | ");
}

export function textsOf(box: Element): string[] {
  const walker = box.ownerDocument.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  const texts: string[] = [];
  while (texts.length < MAX_TEXTS && walker.nextNode()) {
    const { nodeValue, parentElement } = walker.currentNode;
    const text = oneLine(nodeValue ?? "");
    if (text && !parentElement?.closest("button, select, textarea, script, style")) texts.push(clip(text, 100));
  }
  return texts;
}
