import type { BrowserContext } from "../browser/browser-host.js";
import type { CDPTab } from "../browser/cdp-tab.js";
import { DialogOpenError, PageError, unlessChanged } from "../browser/errors.js";
import type { Passage } from "../browser/passage.js";
import type { Subject } from "../browser/in-page/subject.js";
import type { TabGroup } from "../browser/tab-group.js";
import type { InputKind } from "../tools/handler.js";
import type { Causes } from "./causes.js";

/** How long an action waits for a write that it made by script, before the model is told that it is still out. */
const WRITE_WAIT_MS = 15_000;
/** Each write that ends and each tab that opens can set off more, and a page could keep that up for ever. */
const SETTLE_ROUNDS = 5;

/** The one way by which input reaches a page: noted as a cause, journaled if need be, and waited out. */
export class Performer {
  private readonly tabs: TabGroup;
  /** The endpoints that have outlasted a whole wait. A long poll does so every time, and is waited for only once. */
  private readonly lingering = new Set<string>();

  constructor(
    private readonly context: BrowserContext,
    private readonly causes: Causes,
  ) {
    this.tabs = context.tabs;
  }

  readonly perform = async (
    subject: Subject | undefined,
    input: () => Promise<unknown>,
    kind: InputKind = {},
  ): Promise<void> => {
    const { tab } = await this.tabs.active();
    if (subject) this.causes.begin(subject);
    if (subject?.submits) await refusedFields(tab);
    const { control } = this.causes;
    const action = () => this.dispatch(tab, input, kind);
    // What leaves by a WebSocket, or from a remote browser once we are gone, passes no gate. There the action is journaled.
    if (!control || !(kind.unseen || this.tabs.gate.blind || tab.activity.hasWebSocket)) await action();
    else if (!(await this.tabs.gate.guardAction(new URL(tab.url()), control, action))) {
      throw new PageError(`Nothing was done: this would repeat an earlier action on ${control}.`);
    }
    // The browser says this only in a bubble that fades in too slowly for the screenshot.
    const refused = subject?.submits ? await refusedFields(tab) : [];
    if (refused.length > 0) throw new PageError(`The browser would not send the form. ${refused.join(" ")}`);
  };

  readonly connectionFailure = (url: string): string | undefined => this.context.proxy?.failureOf(url);

  /** Waits for the page, for any tab that it opened, and for the writes that began since `since`. */
  readonly settle = async (since: number): Promise<void> => {
    const { tabs } = this;
    const { gate } = tabs;
    for (let round = 0; round < SETTLE_ROUNDS; round++) {
      const { tab } = await tabs.active();
      await tab.settle(since);
      await tabs.downloads.settle(() => tabs.fault !== undefined);
      const isFresh = ({ since, endpoint }: Passage) =>
        performance.now() - since < WRITE_WAIT_MS && !this.lingering.has(endpoint);
      const writes = gate.openSince(since).filter(isFresh);
      const ended = () => tabs.fault !== undefined || writes.every((write) => write.ending);
      while (!(await gate.changes.until(ended, WRITE_WAIT_MS)) && gate.holding) {
        await gate.changes.until(() => !gate.holding);
      }
      for (const { ending, endpoint } of writes) if (!ending) this.lingering.add(endpoint);
      if (writes.length === 0 && (await tabs.active()).tab === tab) return;
    }
  };

  private async dispatch(tab: CDPTab, input: () => Promise<unknown>, { typing }: InputKind): Promise<void> {
    const since = performance.now();
    this.tabs.gate.typing = typing === true;
    tab.chooser = undefined;
    for (const each of this.tabs.list()) each.tab.activity.beginAction();
    try {
      await input();
    } catch (error) {
      // Input that opens a dialog or closes its own tab has arrived, though the page never confirms it.
      const arrived = error instanceof DialogOpenError || (tab.session.closedBy && !this.tabs.fault);
      if (!arrived) throw error;
    } finally {
      if (!this.tabs.fault) await this.settle(since);
    }
  }
}

async function refusedFields(tab: CDPTab): Promise<string[]> {
  return (await unlessChanged((tab.frames.touched ?? tab.frames.main).call("takeRefusedFields"))) ?? [];
}
