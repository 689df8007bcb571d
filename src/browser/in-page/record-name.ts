// Names a row or a card by words that stay the same when its state changes, as from "Due" to "Paid".
import { clip, oneLine } from "../../base/text.js";

const MAX_TEXTS = 12;
const MAX_SIBLINGS = 200;

/** The row's first texts: up to the first number, and as many more as it takes to tell the row from the others. */
export function rowName(row: Element): string {
  const own = textsOf(row);
  const siblings = [...(row.parentElement?.children ?? [])].filter((each) => each !== row).slice(0, MAX_SIBLINGS);
  const shared = siblings.map((sibling) => {
    const other = textsOf(sibling);
    const differs = own.findIndex((text, index) => text !== other[index]);
    return differs < 0 ? own.length : differs;
  });
  const firstNumber = own.findIndex((text) => /\p{N}/u.test(text));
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
