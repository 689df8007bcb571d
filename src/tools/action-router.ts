import type { CDPTab } from "../browser/page/cdp-tab.js";
import { CdpError, PageError, StaleRefError } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { BrowserAction } from "../loop/actions.js";
import { UsageError } from "../base/errors.js";
import { batch } from "./batch.js";
import { readFile, upload } from "./files.js";
import type { ActionHost, Handler, Outcome } from "./handler.js";
import { keyPress, type } from "./keyboard.js";
import { click, cursorPosition, doubleClick, drag, hover, mouseDown, mouseUp } from "./mouse.js";
import { goto, url } from "./navigation.js";
import { plan } from "./plan.js";
import { find, readText, screenshot, snapshot } from "./reading.js";
import { evaluate, playwright } from "./scripts.js";
import { scroll, scrollTo } from "./scrolling.js";
import { wait, waitFor } from "./waiting.js";
import { closeTab, dialog, listTabs, newTab, switchTab } from "./windows.js";

// prettier-ignore
const HANDLERS: { [Type in BrowserAction["type"]]: Handler<Type> } = {
  click, doubleClick, hover, mouseDown, mouseUp, drag, cursorPosition, scroll, scrollTo, type, keyPress,
  goto, url, snapshot, find, readText, screenshot, wait, waitFor, upload, readFile,
  dialog, listTabs, newTab, switchTab, closeTab, evaluate, playwright, batch, plan,
  replay: (action, context) => context.replay(action, context),
};

/** Calls `run` if the action may run. */
export type Screen = (action: BrowserAction, tab: CDPTab, run: () => Promise<Outcome>) => Promise<Outcome>;

/** Hands each action to its handler, on the tab that it is meant for. Every action passes here, also inside a batch. */
export class ActionRouter {
  /** @internal */
  constructor(
    private readonly tabs: TabGroup,
    private readonly host: ActionHost & { screen: Screen },
  ) {
    if (!host)
      throw new UsageError("A router belongs to a run, whose journal it needs. Take it from a Session's loop option.");
  }

  /** What the page would not do comes back as a result. Only a fault of the browser is thrown. */
  readonly execute = async (action: BrowserAction): Promise<Outcome> => {
    const { gate, networkPolicy } = this.tabs;
    await gate.changes.until(() => !gate.holding);
    const since = performance.now();
    const outcome = await this.handle(action);
    // An action has not succeeded while a write of its own is not answered, so the calls after it must not run.
    const troubles = gate.endedSince(since).flatMap(({ label, ending }) => {
      if (!ending || ending.superseded || ending.outcome === "answered") return [];
      return ending.outcome === "in_doubt" ? `${label} is in doubt.` : `${label} was not sent: ${ending.why}.`;
    });
    const refused = networkPolicy.pageRefusedSince(since);
    if (refused) troubles.push(`${refused}.`);
    if (troubles.length === 0 || !outcome.ok) return outcome;
    return { ...outcome, ok: false, text: `${outcome.text} But ${[...new Set(troubles)].join(" ")}` };
  };

  private async handle(action: BrowserAction): Promise<Outcome> {
    const { tabs, execute } = this;
    const { screen, ...host } = this.host;
    const handler = HANDLERS[action.type] as Handler<BrowserAction["type"]>;
    try {
      const elsewhere = action.tabId !== undefined && action.type !== "closeTab";
      const { tab } = await (elsewhere ? tabs.activate(action.tabId ?? "") : tabs.active());
      return await screen(action, tab, async () => {
        const said = await handler(action, { tab, tabs, execute, ...host }).catch(failure);
        return typeof said === "string" ? { ok: true, text: said } : said;
      });
    } catch (error) {
      return failure(error);
    }
  }
}

function failure(error: unknown): Outcome {
  if (error instanceof StaleRefError) return { ok: false, text: error.message, stale: true };
  if (error instanceof PageError) return { ok: false, text: error.message };
  if (!(error instanceof CdpError)) throw error;
  return { ok: false, text: `The page changed during this call (${error.message}). Look at it before going on.` };
}
