import type { UpdateDefinition } from "@temporalio/common";
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  isCancellation,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { BrowserDriver } from "../src/loop/browser-driver.js";
import { HeldWrites } from "../src/loop/held-writes.js";
import { Journal } from "../src/loop/journal/journal.js";
import { UNSEEN_ACTION, type JournalEntry } from "../src/loop/journal/writes.js";
import { messages } from "../src/loop/messages.js";
import type { LoopState } from "../src/loop/state.js";
import type { Steps } from "../src/loop/steps.js";
import { audit, signatureOf } from "./bookkeeping.js";
import {
  handBackUpdate,
  personInputUpdate,
  takeOverUpdate,
  type InputResult,
  type PersonInput,
} from "./definitions.js";
import type { LeasedBrowser } from "./leased-browser.js";
import type { Requests } from "./requests.js";
import type { Senders } from "./senders.js";
import type { StatusPublisher } from "./status-publisher.js";

/** With no input for this long, the person is taken to have left. */
const ABSENCE_MS = 10 * 60_000;
/** A run cannot continue as new during a takeover, and Temporal allows it only so many updates and events. */
const MAX_EVENTS = 20_000;

export interface TakeoverParts {
  state: LoopState;
  steps: Steps;
  browser: LeasedBrowser;
  requests: Requests;
  publisher: StatusPublisher;
  senders: Senders;
}

/** Lets a person use the browser of a task that waits or is paused, by the same steps as the model does. */
export class Takeover {
  /** Rejects when something that the person did, or met, ends the task. */
  readonly failed: Promise<never>;
  private readonly driver: BrowserDriver;
  /** Inside the task's scope, so that a takeover ends when the task is cancelled or runs out of time. */
  private readonly scope = new CancellationScope();
  private fail: (error: unknown) => void = () => undefined;
  private session: { by: string; inputs: number; over: boolean } | undefined;
  /** How many requests had been made when the work under way began. */
  private busy: { requests: number } | undefined;

  constructor(private readonly parts: TakeoverParts) {
    const { state, steps, browser, senders } = parts;
    const journal = new Journal(state.journal);
    this.driver = new BrowserDriver(state, journal, steps, new HeldWrites(state, journal, steps, { forPerson: true }));
    this.failed = new Promise((_, reject) => (this.fail = reject));
    void ignoreErrors(this.failed);
    const handle = <Input extends { by: string }, Output>(
      update: UpdateDefinition<Output, [Input]>,
      handler: (input: Input) => Promise<Output>,
      check?: (input: Input) => void,
    ) => {
      const validator = (input: Input) => {
        senders.check(input);
        refuseUnless(typeof input.by === "string" && input.by !== "", "Say who you are.");
        check?.(input);
      };
      setHandler(update, (input: Input) => (senders.use(input), handler(input)), { validator });
    };
    const checkBegin = ({ by }: { by: string }) => {
      refuseUnless(!this.session || this.isHeldBy(by), `${this.session?.by} has taken the browser over.`);
      const isWaiting = browser.isIdle && !this.scope.consideredCancelled;
      refuseUnless(isWaiting, "Only a task that waits or is paused can be taken over.");
    };
    const checkInput = ({ by }: PersonInput) => {
      refuseUnless(this.isHeldBy(by), "You have not taken the browser over.");
      const hasRoom = workflowInfo().historyLength < MAX_EVENTS;
      refuseUnless(hasRoom, "That is all the input that one takeover can have. Hand back.");
    };
    handle(takeOverUpdate, ({ by }) => this.begin(by), checkBegin);
    handle(personInputUpdate, (input) => this.input(input), checkInput);
    // Any approver may end a takeover. Otherwise a person who has walked away would hold the task up.
    handle(handBackUpdate, ({ by }) => this.end(by));
  }

  /** For when the task ends. */
  stop(): void {
    this.scope.cancel();
  }

  private isHeldBy(by: string): boolean {
    return this.session?.by === by && !this.session.over;
  }

  private async begin(by: string): Promise<void> {
    if (this.session) return;
    const session = (this.session = { by, inputs: 0, over: false });
    this.inBackground(() => this.attend(session));
    await audit([{ type: "took_over", by, ...signatureOf({ by }) }]);
  }

  private async end(by: string | undefined): Promise<void> {
    if (!this.session || this.session.over) return;
    this.session.over = true;
    await audit([{ type: "handed_back", by: null, ...signatureOf({ by }) }]);
  }

  private async attend(session: NonNullable<Takeover["session"]>): Promise<void> {
    const { state, browser, publisher } = this.parts;
    state.directions.takenOver = "held";
    const granted = [...state.journal.grants];
    publisher.show({ takenBy: session.by });
    await browser.lend();
    const showing = new CancellationScope();
    this.inBackground(() => this.keepShowing(), showing);
    for (let inputs = -1; !session.over && inputs !== session.inputs;) {
      inputs = session.inputs;
      await condition(() => session.over || session.inputs !== inputs, ABSENCE_MS);
    }
    await this.end(undefined);
    state.directions.takenOver = "handed_back";
    showing.cancel();
    browser.takeBack();
    await condition(() => !this.busy);
    // What was approved for the person is not the model's to use.
    state.journal.grants = state.journal.grants.filter(
      (grant) => !state.directions.sentByHand && granted.includes(grant),
    );
    state.stale = true;
    state.directions.notes.push(messages.takenOver);
    delete state.directions.takenOver;
    this.session = undefined;
    publisher.show({ takenBy: undefined });
  }

  /** A browser that is lost meanwhile is restored, as it would be for the model. */
  private async keepShowing(): Promise<void> {
    const { state, browser } = this.parts;
    for (let first = true; ; first = false) {
      await condition(() => !this.busy);
      const looking = this.work(async () => {
        if (first) await this.driver.dropHeld(messages.droppedForTakeover);
        state.stale = true;
        await this.driver.look();
      });
      await condition(() => looking.done);
      await browser.showLive();
    }
  }

  private async input({ by, epoch, action }: PersonInput): Promise<InputResult> {
    const { state, requests } = this.parts;
    const asking = () => this.busy !== undefined && requests.isOpenSince(this.busy.requests);
    const stopped = () => asking() || this.scope.consideredCancelled;
    const until = (done: () => boolean) => CancellationScope.nonCancellable(() => condition(() => done() || stopped()));
    if (this.session) this.session.inputs++;
    // Several inputs may be woken at once, and only the first may go on.
    while (this.busy && !stopped()) await until(() => !this.busy);
    if (stopped() || !this.isHeldBy(by)) return { ok: false, text: "Not done: answer the request first." };
    let result: InputResult = { ok: false, text: "That needs an answer to a request first.", waits: true };
    const acting = this.work(async () => {
      const at = new Date().toISOString();
      const before = new Set(state.journal.entries);
      [result = result] = await this.driver.act({ epoch, actions: [action], byPerson: true });
      if (state.journal.entries.some((entry) => !before.has(entry) && mayHaveChangedSite(entry)))
        state.directions.sentByHand = true;
      await audit([{ type: "input", at, by, action: action.type, ok: result.ok, text: result.text }]);
    });
    await until(() => acting.done);
    return result;
  }

  /** Runs `task` to its end even if the person hands back, since an action is never cut short. */
  private work(task: () => Promise<void>): { done: boolean } {
    const progress = { done: false };
    this.busy = { requests: this.parts.requests.count };
    this.inBackground(() =>
      task().finally(() => {
        progress.done = true;
        this.busy = undefined;
      }),
    );
    return progress;
  }

  private inBackground(task: () => Promise<void>, scope?: CancellationScope): void {
    scope ??= new CancellationScope({ cancellable: true, parent: this.scope });
    scope.run(task).catch((error: unknown) => isCancellation(error) || this.fail(error));
  }
}

function mayHaveChangedSite({ state, method, grant, signIn }: JournalEntry): boolean {
  return state !== "blocked" && !signIn && (method !== UNSEEN_ACTION || grant !== undefined);
}

function refuseUnless(fine: boolean, reason: string): void {
  if (!fine) throw ApplicationFailure.nonRetryable(reason, "Refused");
}
