import { ignoreErrors, succeeds } from "../../base/ignore-errors.js";
import { BrowserError } from "../../browser/cdp/errors.js";
import type { Checkpoint, Checkpointer } from "../../browser/context/checkpoint.js";
import type { Ref } from "../../loop/journal/identity.js";
import { readList, type Reading } from "./list-reader.js";
import { SecondTab, type SecondTabOptions } from "./second-tab.js";

export interface SecondTabsOptions extends SecondTabOptions {
  /** Of the task's own tabs. */
  checkpointer: Checkpointer;
  /** Whether the task's own tabs have been opened in this browser. */
  isOpened: () => boolean;
}

/** `blocked` names a request that the page tried to make, and that was not known to be a read. */
export type ReadList = (url: string, timeMs: number) => Promise<Reading & { blocked?: string }>;

/** Opens and closes a browser's second tab. There is one at a time, and between readings it is kept open and blank. */
export class SecondTabs {
  /** The tab of the model's look, which lasts for several steps. */
  look: SecondTab | undefined;
  private kept: SecondTab | undefined;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: SecondTabsOptions) {}

  /**
   * Runs `work` once no other is under way. A tab is opened only if it reads something.
   * @param checkpoint has the logins, if the task's own tabs have not been opened
   */
  reading<T>(checkpoint: Ref | null, work: (read: ReadList) => Promise<T>): Promise<T> {
    let second: Promise<SecondTab> | undefined;
    const read: ReadList = async (url, timeMs) => this.read(await (second ??= this.open(checkpoint)), url, timeMs);
    const done = this.turn.then(() => work(read));
    this.turn = ignoreErrors(done).then(() => ignoreErrors(second?.then((tab) => this.keep(tab))));
    return done;
  }

  /** Opens the tab ahead of its first reading, which a write waits for. */
  prepare(): void {
    if (this.options.context.tabs.gate.blind) return;
    this.turn = this.turn.then(() => ignoreErrors(this.open(null).then((tab) => this.keep(tab))));
  }

  async read(second: SecondTab, url: string, timeMs: number): ReturnType<ReadList> {
    second.blocked.clear();
    const reading = await readList(second, url, timeMs);
    const { fault } = this.options.context.tabs;
    if (fault) throw fault;
    const [blocked] = second.blocked;
    return { ...reading, ...(blocked && { blocked }) };
  }

  async beginLook(checkpoint: Ref | null): Promise<SecondTab> {
    const opening = this.turn.then(() => this.open(checkpoint));
    this.turn = ignoreErrors(opening);
    const look = (this.look = await opening);
    look.tabs.takesStrays = true;
    // A tab in the background draws nothing, and so cannot be pictured.
    await (await look.tabs.active()).tab.session.send("Page.bringToFront");
    return look;
  }

  async endLook(): Promise<void> {
    const { look } = this;
    this.look = undefined;
    if (!look) return;
    await look.close();
    await ignoreErrors(this.options.context.tabs.front?.session.send("Page.bringToFront"));
  }

  /** Closes the second tab, whatever it is doing. */
  async close(): Promise<void> {
    const { tabs } = this.options.context;
    this.look = this.kept = undefined;
    if (tabs.aside) await ignoreErrors(tabs.closeAside(tabs.aside));
  }

  private async keep(second: SecondTab): Promise<void> {
    // A remote browser would keep the tab after this worker's death.
    if (!this.options.context.tabs.gate.blind && (await succeeds(second.clear()))) this.kept = second;
    else await second.close();
  }

  private async open(ref: Ref | null): Promise<SecondTab> {
    const { context, artifacts, checkpointer, isOpened } = this.options;
    await this.endLook();
    const kept = this.kept?.tabs.fault ? undefined : this.kept;
    this.kept = undefined;
    if (!kept) await this.close();
    if (!context.tabs.gate.hooks) throw new BrowserError("The browser has been given back.");
    const checkpoint = ref && !isOpened() ? await artifacts.getJson<Checkpoint>(ref) : undefined;
    if (!isOpened()) await context.enforce();
    const second = kept ?? new SecondTab(this.options);
    const { front } = context.tabs;
    await (checkpoint ? second.signIn(checkpoint) : second.share(front && checkpointer.stateOf(front)));
    return second;
  }
}
