import type { BrowserContext } from "../browser/browser-host.js";
import { Checkpointer, type Checkpoint } from "../browser/checkpoint.js";
import { DialogOpenError, PageError } from "../browser/errors.js";
import type { Gate, GateKeeper } from "../browser/gate.js";
import type { TabGroup } from "../browser/tab-group.js";
import { USUAL_DISPLAY, type Display } from "../browser/viewport.js";
import type { BrowserAction } from "../loop/actions.js";
import type { Acted, ActInput, CallResult, Observed, ObserveInput, Sight } from "../loop/steps.js";
import type { Task } from "../loop/task.js";
import { withoutLogins } from "../loop/text.js";
import type { WriteEnding } from "../loop/writes.js";
import type { Artifacts } from "../store/store.js";
import { TaskFiles } from "../store/task-files.js";
import { ActionRouter } from "../tools/action-router.js";
import { open } from "../tools/navigation.js";
import { Causes } from "./causes.js";
import { look, type Observation } from "./observation.js";
import { Performer } from "./performer.js";
import { stow, unlessStoreFails } from "./stowing.js";

/** How long a browser that is being given back waits for the answers to its writes. */
const PARTING_WAIT_MS = 60_000;
/** That wait counts from when the write began, so a long poll does not hold up the end. Every write gets this much. */
const LEAST_PARTING_WAIT_MS = 2000;

export interface BrowserStepsOptions extends Pick<GateKeeper, "epoch" | "safeToRepeat" | "admit"> {
  context: BrowserContext;
  task: () => Promise<Task>;
  artifacts: Artifacts;
  display?: Display;
}

/** `observe` and `act` on one browser, for as long as one task holds it. */
export class BrowserSteps {
  private readonly tabs: TabGroup;
  private readonly gate: Gate;
  private readonly checkpointer: Checkpointer;
  private readonly performer: Performer;
  private readonly router: ActionRouter;
  private readonly files: TaskFiles;
  private step = 0;
  private opened = false;
  /** Work that a held write has interrupted. It goes on once that is released. */
  private interrupted: Promise<CallResult[]> | undefined;
  /** As with the gate's endings, a note is repeated until a later step proves that it was read. */
  private notes: { text: string; step: number }[] = [];

  constructor(private readonly options: BrowserStepsOptions) {
    const { context, artifacts, epoch, safeToRepeat, admit } = options;
    this.tabs = context.tabs;
    this.gate = context.tabs.gate;
    this.checkpointer = new Checkpointer(this.tabs);
    const causes = new Causes(artifacts, epoch);
    const files = (this.files = new TaskFiles(artifacts));
    const { perform, settle, connectionFailure } = (this.performer = new Performer(context, causes));
    this.router = new ActionRouter(this.tabs, { files, perform, settle, connectionFailure });
    this.tabs.downloads.reset((name, content) => files.keep(name, content));
    this.tabs.takeNotes();
    this.gate.reset({
      epoch,
      safeToRepeat,
      admit,
      digest: (content) => artifacts.digest(content),
      situation: () => ({ step: this.step, cause: causes.current() }),
    });
  }

  async observe(input: ObserveInput): Promise<Observed> {
    const { step } = input;
    this.step = step;
    const done = await this.unlessHeld(this.interrupted ?? this.openOnce(input).then(() => []));
    const sight = done && (await this.unlessHeld(this.sight(), false));
    return { sight: sight ?? null, endings: this.gate.endings(step) };
  }

  async act({ step, actions, release }: ActInput): Promise<Acted> {
    this.step = step;
    if (release) this.gate.release(release.write, release.send);
    const results = await this.unlessHeld(this.interrupted ?? this.run(actions));
    if (!results) return { kind: "held", endings: this.gate.endings(step) };
    // The actions are done and cannot be done again, so a failing store must not lose their results.
    const sight = await this.unlessHeld(unlessStoreFails(this.sight()), false);
    return { kind: "done", results, sight: sight ?? null, endings: this.gate.endings(step) };
  }

  /** Lets no new write out, gives those under way time to be answered, and says how they ended. */
  async part(patienceMs = PARTING_WAIT_MS): Promise<WriteEnding[]> {
    this.gate.close();
    const out = this.gate.openSince(0).filter(({ prompted }) => prompted);
    const left = Math.max(...out.map(({ since }) => since)) + PARTING_WAIT_MS - performance.now();
    const answered = () => this.tabs.fault !== undefined || out.every(({ ending }) => ending);
    await this.gate.changes.until(answered, Math.min(patienceMs, Math.max(left, LEAST_PARTING_WAIT_MS)));
    return this.gate.endings(this.step);
  }

  private async unlessHeld<T>(work: Promise<T>, resumable = true): Promise<T | undefined> {
    const outcome = await this.gate.changes.unless(() => this.gate.holding, work);
    if (resumable) this.interrupted = outcome ? undefined : (work as Promise<CallResult[]>);
    return outcome?.value;
  }

  private async openOnce({ checkpoint: saved, downloads }: ObserveInput): Promise<void> {
    if (this.opened) return;
    const { startUrl, files } = await this.options.task();
    await Promise.all([this.files.open(files, downloads), this.tabs.show(this.options.display ?? USUAL_DISPLAY)]);
    const checkpoint = saved && (await this.options.artifacts.getJson<Checkpoint>(saved));
    this.opened = true;
    if (checkpoint && this.options.context.reattached) {
      this.notes.push({ step: this.step, text: this.checkpointer.resume(checkpoint) });
      await this.performer.settle(performance.now());
    } else if (checkpoint) {
      this.notes.push({
        step: this.step,
        text: await this.checkpointer.restore(checkpoint, this.performer.settle),
      });
    } else if (startUrl) {
      const since = performance.now();
      const { tab } = await this.tabs.active();
      try {
        await open(startUrl, { tab, connectionFailure: this.performer.connectionFailure });
      } catch (error) {
        if (!(error instanceof PageError)) throw error;
        if (!(error instanceof DialogOpenError)) this.tabs.note(`The start page ${error.message}`);
      }
      await this.performer.settle(since);
    }
  }

  private async run(actions: BrowserAction[]): Promise<CallResult[]> {
    // With no actions, what is waited for is the write that was just released.
    if (actions.length === 0) await this.performer.settle(performance.now() - 1000);
    const results: CallResult[] = [];
    for (const action of actions) {
      const outcome = await this.router.execute(action);
      results.push(await stow({ ...outcome, text: withoutLogins(outcome.text) }, this.options.artifacts));
      if (!results.at(-1)?.ok) break;
    }
    return results;
  }

  private async sight(): Promise<Sight> {
    const { artifacts, epoch } = this.options;
    const { url, text, tabs, screenshot, checkpoint } = await look(this.tabs, this.checkpointer, this.files);
    const fresh = this.tabs.takeNotes().map((note) => ({ text: note, step: this.step }));
    this.notes = [...this.notes.filter(({ step }) => step >= this.step), ...fresh];
    const notes = this.notes.map((note) => note.text);
    const stored: Observation = {
      url: withoutLogins(url),
      notes: notes.map(withoutLogins),
      text: withoutLogins(text),
      tabs,
      screenshot: screenshot ? artifacts.digest(screenshot) : null,
    };
    const [observation, saved, downloads] = await Promise.all([
      artifacts.putJson(stored),
      checkpoint ? artifacts.putJson(checkpoint) : null,
      this.files.save(),
      screenshot && artifacts.put(screenshot),
    ]);
    return { epoch, observation, checkpoint: saved, downloads };
  }
}
