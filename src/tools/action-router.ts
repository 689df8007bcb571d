import { CdpError, PageError } from "../browser/errors.js";
import type { TabGroup } from "../browser/tab-group.js";
import type { BrowserAction } from "../loop/actions.js";
import type { CallResult } from "../loop/steps.js";
import { keyPress, type } from "./keyboard.js";
import { click, scroll } from "./mouse.js";
import { goto } from "./navigation.js";
import { find, readText, snapshot } from "./reading.js";
import type { ActionContext, Handler } from "./tool.js";
import { closeTab, dialog, switchTab } from "./windows.js";

const HANDLERS: { [Type in BrowserAction["type"]]: Handler<Type> } = {
  click,
  scroll,
  type,
  keyPress,
  goto,
  snapshot,
  find,
  readText,
  dialog,
  switchTab,
  closeTab,
};

/** Hands each action to its handler, on the tab that it is meant for. */
export class ActionRouter {
  constructor(
    private readonly tabs: TabGroup,
    private readonly host: Pick<ActionContext, "perform" | "connectionFailure">,
  ) {}

  /** What the page would not do comes back as a result. Only a fault of the browser is thrown. */
  async execute(action: BrowserAction): Promise<CallResult> {
    const { tabs } = this;
    const { perform, connectionFailure } = this.host;
    const handler = HANDLERS[action.type] as Handler<BrowserAction["type"]>;
    try {
      const elsewhere = action.tabId !== undefined && action.type !== "closeTab";
      const { tab } = await (elsewhere ? tabs.activate(action.tabId ?? "") : tabs.active());
      return { ok: true, text: await handler(action, { tab, tabs, perform, connectionFailure }) };
    } catch (error) {
      if (error instanceof PageError) return { ok: false, text: error.message };
      if (!(error instanceof CdpError)) throw error;
      return { ok: false, text: `The page changed during this call (${error.message}). Look at it before going on.` };
    }
  }
}
