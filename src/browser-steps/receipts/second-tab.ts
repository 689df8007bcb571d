import { ignoreErrors } from "../../base/ignore-errors.js";
import { withoutLogins } from "../../base/text.js";
import { PageError } from "../../browser/cdp/errors.js";
import { Checkpointer, type Checkpoint } from "../../browser/context/checkpoint.js";
import { Entry } from "../../browser/context/entry.js";
import type { BrowserContext } from "../../browser/context/owned-browser.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import { seedStorage, type SavedTab } from "../../browser/context/tab-restoring.js";
import { SETTLE_TIMEOUT_MS } from "../../browser/page/settling.js";
import { placeholdersIn } from "../../browser/secrets/keyring.js";
import type { BrowserAction } from "../../loop/actions.js";
import { labelOf, UNSEEN_ACTION, type Write, type WriteVerdict } from "../../loop/journal/writes.js";
import { receiptMessages } from "../../loop/receipts/messages.js";
import type { Browsed } from "../../loop/receipts/receipt-steps.js";
import type { CallResult } from "../../loop/call-result.js";
import type { Rules } from "../../rules/rules.js";
import type { Artifacts } from "../../store/store.js";
import { TaskFiles } from "../../store/task-files.js";
import { ActionRouter } from "../../tools/action-router.js";
import type { ActionCheck } from "../../tools/handler.js";
import { open } from "../../tools/navigation.js";
import { offloadResult } from "../../transcript/offload-result.js";
import { applyRules, refusePasting } from "../action-checks.js";
import { InputDispatcher } from "../input-dispatcher.js";
import { PageObserver } from "../page-observer.js";
import { ProposalBuilder } from "../proposals/proposal-builder.js";
import { SubmissionTracker } from "../submissions/submission-tracker.js";

const BLOCKED = "all writes are blocked in this tab";
const SETTLE_ROUNDS = 4;
const NO_PROPOSAL = { digest: "", summary: "", stored: "" };

export interface SecondTabOptions {
  context: BrowserContext;
  artifacts: Artifacts;
  epoch: number;
  rules: Rules;
}

/**
 * A tab beside the task's own, with the same logins. It has a gate of its own, which lets only known reads through.
 * So it works while one of the task's writes is paused, and the task's pages stay as they are.
 */
export class SecondTab {
  readonly tabs: TabGroup;
  /** The requests that its pages tried to make, and that were not known to be reads. */
  readonly blocked = new Set<string>();
  private readonly checkpointer: Checkpointer;
  private readonly observer: PageObserver;
  private readonly dispatcher: InputDispatcher;
  private readonly router: ActionRouter;

  constructor(private readonly options: SecondTabOptions) {
    const { context, artifacts, epoch, rules } = options;
    const tabs = (this.tabs = context.tabs.openAside());
    const [entry, files] = [new Entry((text) => artifacts.digest(text)), new TaskFiles(artifacts)];
    const checkpointer = (this.checkpointer = new Checkpointer(tabs, entry));
    const { redact } = this;
    const observer = (this.observer = new PageObserver({ tabs, checkpointer, files, artifacts, epoch, redact }));
    const tracker = new SubmissionTracker({ entry, artifacts, epoch, redact, observer, step: () => 0 });
    const proposals = new ProposalBuilder({ tabs, files, artifacts, checkpointer, entry });
    this.dispatcher = new InputDispatcher({ ...context, tabs }, tracker, proposals);
    const { performWith, settle, connectionFailure } = this.dispatcher;
    const checks = [onlyLooking, refusePasting, applyRules(rules, this.dispatcher)];
    const replay = async () => ({ ok: false, text: receiptMessages.onlyLooking });
    this.router = new ActionRouter(tabs, {
      checks,
      files,
      performWith,
      settle,
      connectionFailure,
      replay,
      isHalted: () => false,
    });
    tabs.downloads.reset(async () => "Nothing is downloaded in this tab.");
    const own = context.tabs.gate.hooks;
    const judge = (write: Write): WriteVerdict => {
      // On a page with a WebSocket, any input might send something. Leaving for another address does not.
      if (write.method === UNSEEN_ACTION && !write.proposal && tracker.last?.opens !== undefined) return { do: "send" };
      if (!write.intended) this.blocked.add(labelOf(write));
      return { do: "drop", why: BLOCKED, unrecorded: true };
    };
    tabs.gate.reset({
      ...{ epoch, redact, step: () => 0, takeSignIn: () => false, propose: async () => NO_PROPOSAL },
      inContext: (request) => tracker.inContext(request),
      causeOf: (request, source) => tracker.causeOf(request, source),
      savesNothing: async (request) => (await own?.savesNothing(request)) === true,
      needsApproval: (request) => own?.needsApproval(request, false) ?? true,
      admit: async ({ writes }) => writes.map(judge),
    });
  }

  readonly redact = (text: string): string => withoutLogins(this.tabs.keyring.redact(text));

  /** Cookies and local storage are shared with the task's tabs. A login in session storage is not, and is copied. */
  async share(saved: Pick<SavedTab, "origin" | "session"> | undefined): Promise<void> {
    await seedStorage((await this.tabs.active()).tab, {}, saved);
  }

  /** For a browser in which the task's own tabs have not been opened. */
  async signIn(checkpoint: Checkpoint): Promise<void> {
    await this.checkpointer.signIn(checkpoint, undefined);
    await this.share(checkpoint.tabs.find(({ active }) => active));
  }

  /** Returns whether the page has finished loading. */
  async load(url: string): Promise<boolean> {
    const { tabs, dispatcher } = this;
    const { tab } = await tabs.active();
    if (tab.dialog) await tab.answerDialog(tab.dialog.type === "beforeunload");
    // An address that differs only after its # would not be loaded afresh.
    if (url.includes("#") && tab.url() !== "about:blank") await tab.goto("about:blank");
    // A list that a cache remembers says nothing of what the site has now.
    await Promise.all([
      tab.send("Network.setCacheDisabled", { cacheDisabled: true }),
      tab.send("Network.setBypassServiceWorker", { bypass: true }),
    ]);
    const since = performance.now();
    await open(url, { tab, tabs, connectionFailure: dispatcher.connectionFailure });
    // The page is given our script while it comes to rest.
    void ignoreErrors(tab.frames.main.call("title"));
    return this.settle(since);
  }

  /** A page that has drawn its list may still have a long poll out. Every other request gets its full time. */
  async settle(since: number): Promise<boolean> {
    const { tab } = await this.tabs.active();
    const { activity } = tab;
    for (let round = 0; round < SETTLE_ROUNDS; round++) {
      const { overruns } = activity;
      await this.dispatcher.settle(round === 0 ? since : performance.now());
      if (activity.overruns === overruns) return true;
      for (const [id, { began }] of activity.overdue)
        await tab.owner.changes.until(() => !activity.overdue.has(id), began + SETTLE_TIMEOUT_MS - performance.now());
    }
    return false;
  }

  async browse(step: number, actions: BrowserAction[]): Promise<Browsed> {
    const results: CallResult[] = [];
    for (const action of actions) {
      const { text, ...outcome } = await this.router.execute(action);
      results.push(
        await offloadResult({ ...outcome, control: undefined, text: this.redact(text) }, this.options.artifacts),
      );
    }
    const { observation } = await this.observer.observe(step);
    return { results, observation, url: (await this.tabs.active()).tab.url() };
  }

  /** Leaves the page, so that it makes no more requests. @throws if the tab is in no state to be used again */
  async clear(): Promise<void> {
    const [only, ...opened] = this.tabs.list();
    if (!only || opened.length > 0 || only.tab.isBusy) throw new PageError("The tab is busy.");
    if (only.tab.url() !== "about:blank") await only.tab.goto("about:blank");
  }

  async close(): Promise<void> {
    await ignoreErrors(this.options.context.tabs.closeAside(this.tabs));
  }
}

/** A script could reach the task's own tab, and a secret is of no use where no sign-in can be sent. */
const onlyLooking: ActionCheck = async (action, _, next) => {
  const hasSecret = "text" in action && placeholdersIn(action.text ?? "").length > 0;
  const isRefused = hasSecret || /^(evaluate|playwright|upload|readFile|queryFile|extract|replay)$/.test(action.type);
  return isRefused ? { ok: false, text: receiptMessages.onlyLooking } : next();
};
