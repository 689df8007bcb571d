import { UsageError } from "../base/errors.js";
import { CdpError, PageError, StaleRefError } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import { problemsOf } from "../browser/gate/in-flight-write.js";
import type { BrowserAction } from "../loop/actions.js";
import { batch } from "./batch.js";
import { readFile, upload } from "./files.js";
import type { ActionCheck, ActionContext, ActionOptions, Handler, Outcome } from "./handler.js";
import { keyPress, type } from "./keyboard.js";
import { click, cursorPosition, doubleClick, drag, hover, mouseDown, mouseUp } from "./mouse.js";
import { goto, url } from "./navigation.js";
import { plan } from "./plan.js";
import { find, readText, screenshot, snapshot } from "./reading.js";
import { evaluate, playwright } from "./scripts.js";
import { scroll, scrollTo } from "./scrolling.js";
import { extract } from "./tables/extract.js";
import { queryFile } from "./tables/query.js";
import { wait, waitFor } from "./waiting.js";
import { closeTab, dialog, listTabs, newTab, switchTab } from "./windows.js";

// prettier-ignore
const HANDLERS: { [Type in Exclude<BrowserAction["type"], "replay">]: Handler<Type> } = {
  click, doubleClick, hover, mouseDown, mouseUp, drag, cursorPosition, scroll, scrollTo, type, keyPress,
  goto, url, snapshot, find, readText, screenshot, wait, waitFor, upload, readFile, extract, queryFile,
  dialog, listTabs, newTab, switchTab, closeTab, evaluate, playwright, batch, plan,
};

interface RouterParts extends Pick<ActionContext, "files" | "settle" | "connectionFailure" | "isHalted"> {
  /** In the order in which they run. */
  checks: ActionCheck[];
  performWith: (options: ActionOptions) => ActionContext["perform"];
  replay: Handler<"replay">;
}

/**
 * Runs each action, including those in a batch, through the checks and then its handler, on the right tab.
 * @experimental
 */
export class ActionRouter {
  /** @internal */
  constructor(
    private readonly tabs: TabGroup,
    private readonly parts: RouterParts,
  ) {
    if (!parts)
      throw new UsageError("A router belongs to a run, whose journal it needs. Take it from a Session's loop option.");
  }

  /** An action that fails on the page returns a failed outcome. Only a browser fault is thrown. */
  readonly execute = (action: BrowserAction): Promise<Outcome> => this.executeWith(action, {});

  /** @internal */
  async executeWith(action: BrowserAction, options: ActionOptions): Promise<Outcome> {
    const { gate, networkPolicy } = this.tabs;
    await gate.changes.until(() => !gate.holding);
    const since = performance.now();
    const outcome = await this.route(action, options).catch(failure);
    // An action fails if one of its writes got no answer or was not sent, so that later calls do not run.
    const problems = problemsOf(gate.endedSince(since));
    const refused = outcome.ok && networkPolicy.pageRefusedSince(since);
    if (refused) problems.push(`${refused}.`);
    // The parts of a batch or a plan have told their own problems.
    const untold = problems.filter((problem) => !outcome.text.includes(problem));
    if (untold.length === 0) return outcome;
    return { ...outcome, ok: false, text: `${outcome.text} ${outcome.ok ? "But " : ""}${untold.join(" ")}` };
  }

  private async route(action: BrowserAction, given: ActionOptions): Promise<Outcome> {
    const { tabs } = this;
    const { checks, performWith, replay, ...shared } = this.parts;
    const handler = (action.type === "replay" ? replay : HANDLERS[action.type]) as Handler<BrowserAction["type"]>;
    const { tabId } = action;
    const { tab } = await (tabId === undefined || action.type === "closeTab" ? tabs.active() : tabs.activate(tabId));
    const runFrom = async (index: number, options: ActionOptions): Promise<Outcome> => {
      const { byPerson, lookFollows, approval } = options;
      const context: ActionContext = {
        ...{ ...shared, ...options, tab, tabs },
        perform: performWith(options),
        execute: (part, own) => this.executeWith(part, { byPerson, lookFollows, approval, ...own }),
      };
      const check = checks[index];
      if (check) return check(action, context, (added) => runFrom(index + 1, { ...options, ...added }));
      const result = await handler(action, context).catch(failure);
      return typeof result === "string" ? { ok: true, text: result } : result;
    };
    return runFrom(0, given);
  }
}

function failure(error: unknown): Outcome {
  if (error instanceof StaleRefError) return { ok: false, text: error.message, stale: true };
  if (error instanceof PageError) return { ok: false, text: error.message };
  if (!(error instanceof CdpError)) throw error;
  return { ok: false, text: `The page changed during this call (${error.message}). Look at it before going on.` };
}
