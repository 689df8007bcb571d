import { aim, aimKeys } from "./aim.js";
import { descendants, isFrame, isShown } from "./dom.js";
import { planFill, readBack } from "./fill.js";
import { find } from "./find.js";
import { captureState, restoreFields, restoreScroll, restoreStorage } from "./page-state.js";
import { snapshot } from "./snapshot.js";
import { takeRefusedFields } from "./validation.js";

/** The text of the page, then that of each frame and shadow root that can be read. */
function readText(): string {
  const parts = [document.body?.innerText ?? ""];
  for (const element of descendants(document.documentElement)) {
    const inner = isFrame(element) ? [element.contentDocument?.body] : [...(element.shadowRoot?.children ?? [])];
    for (const part of inner) if (part && isShown(part)) parts.push((part as HTMLElement).innerText ?? "");
  }
  return parts
    .join("\n\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

export const api = {
  snapshot,
  find,
  readText,
  aim,
  aimKeys,
  planFill,
  readBack,
  takeRefusedFields,
  captureState,
  restoreFields,
  restoreScroll,
  restoreStorage,
};

export type PageApi = typeof api;
