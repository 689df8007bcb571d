// What the scripted models of the real applications have in common. A model is a function from a view to its calls.
import assert from "node:assert/strict";
import { finish, navigate, viewOf } from "../support/view.js";

const DIALOG = /^- (?:alert)?dialog/m;
/** Ends once the page has settled. */
export const WAIT = ["browser_wait_for", { expect: { type: "url", contains: "/" } }];
// On a busy machine a page may change just after the model has seen it.
const MAX_SLIPS = 4;
const SEND_AGAIN = ["send_again", { reason: "It saves nothing." }];
// A long poll is always out, and is not worth waiting for.
const LOADING = /The page is still loading|^- POST (?!\S+\/bus ).*not answered yet/m;
const saving = new WeakSet();

/** Marks a call that changes the application's records. No model asks for such a call to be repeated. */
export function saves(call) {
  saving.add(call);
  return call;
}

const isFailure = ({ text }) => text.startsWith("Error");

export const lostBrowser = ({ message }) => message.includes("The browser was lost");
export const heardOfArrival = ({ message }) => message.includes("confirmed to have arrived");
/** What arrived was another submission, from a control of the same name. */
export const heardOfOther = ({ message }) => message.includes("Only that earlier one arrived");
export const wasRefused = (view) => view.results.some((result) => isFailure(result) && /send_again/.test(result.text));

/** Whether the last calls may not have done what they were meant to do. */
export const wasInterrupted = (view) => view.results.some(isFailure) || lostBrowser(view) || heardOfArrival(view);

/** The view of the page as it is now, since the whole `message` may also quote a page that was lost. */
function present(view) {
  const start = Math.max(0, view.page.search(/^Step \d+ is next/m));
  const message = [...view.results.map(({ text }) => text), view.page].join("\n");
  return { ...view, ...viewOf(view.page.slice(start)), message };
}

/** The view of the frontmost dialog, or of the page if it has none. */
export const inFront = ({ page }) => viewOf(page.split(DIALOG).at(-1));
export const hasDialog = ({ page }) => DIALOG.test(page);

/**
 * Gives `model` the habits that all share. It waits for a page that is still loading. It calls `send_again` when a call
 * that saves nothing is refused as a repeat, or when the page does not work without a request of its own.
 * It fails after `MAX_SLIPS` calls that went wrong for no known cause.
 */
export function withHabits(model) {
  let last = [];
  let slips = 0;
  let beforeWaiting;
  let lacksOwnRequest = false;
  function reply(view) {
    const failed = view.results.findIndex(isFailure);
    if (failed === -1) return model(view);
    assert.ok(lostBrowser(view) || wasRefused(view) || heardOfArrival(view) || ++slips <= MAX_SLIPS, view.message);
    // Each stage looks at what is done before it saves, so what it saves after an arrival is another record.
    const isOtherRecord = heardOfOther({ message: view.results[failed].text });
    if (lostBrowser(view) || !wasRefused(view) || (saving.has(last[failed]) && !isOtherRecord)) return model(view);
    const { ref } = last[failed][1] ?? {};
    // The refusal may have left a dialog in front of the control, or replaced the control.
    const isInReach = !ref || inFront(view).shows(`[ref=${ref}]`);
    return isInReach ? [SEND_AGAIN, ...last.slice(failed)] : [SEND_AGAIN, ...model(view)];
  }
  /** For a page that lacks what the model looks for. */
  function recover(view, error) {
    if (lacksOwnRequest) {
      lacksOwnRequest = false;
      return [SEND_AGAIN, navigate("reload")];
    }
    assert.ok(++slips <= MAX_SLIPS, `${error.message}\n${view.message}`);
    beforeWaiting = view.message;
    return [WAIT];
  }
  return (shown) => {
    const now = present(shown);
    lacksOwnRequest ||= now.message.includes("call send_again and then reload the page");
    const isLoading = LOADING.test(now.message);
    const view = beforeWaiting ? { ...now, message: `${beforeWaiting}\n${now.message}` } : now;
    beforeWaiting = isLoading && !view.results.some(isFailure) ? view.message : undefined;
    if (beforeWaiting) return [WAIT];
    try {
      return (last = reply(view));
    } catch (error) {
      return (last = recover(view, error));
    }
  };
}

/**
 * A model that works through `stages`. Each is a generator that yields calls and is given what they led to. After an
 * interruption the stage begins again, so each stage must first look at what is done.
 */
export function following(stages) {
  let [index, running] = [0, undefined];
  return (view) => {
    if (wasInterrupted(view)) running = undefined;
    for (; index < stages.length; index++) {
      const stage = running ?? stages[index](view);
      // A stage that throws has ended, and must begin again.
      running = undefined;
      const { done, value } = stage.next(view);
      if (done) continue;
      running = stage;
      return value;
    }
    return [finish()];
  };
}
