import { CancellationScope } from "@temporalio/workflow";
import { Journal } from "../src/loop/journal/journal.js";
import type { PastWrite, Write } from "../src/loop/journal/writes.js";
import type { LoopState } from "../src/loop/state.js";
import type { MemorySteps } from "../src/loop/steps.js";
import { bookkeeping } from "./bookkeeping.js";
import { unwrapped } from "./failures.js";

/** The workflow's part in what the store remembers. The holder of the browser sees to that browser's own writes. */
export class Memory implements MemorySteps {
  /** The first browser has no earlier one to clear up after. */
  private alignedIn = 1;

  constructor(private readonly state: LoopState) {}

  /** A task that is ending makes no call. A claim is never cut short, since it could then be stored after the task's end. */
  async claim(write: Write): Promise<PastWrite | undefined> {
    if (CancellationScope.current().consideredCancelled) return undefined;
    return CancellationScope.nonCancellable(() => unwrapped(bookkeeping.claimCall(write)));
  }

  async align(): Promise<void> {
    const remembered = new Journal(this.state.journal).unsettled();
    await CancellationScope.nonCancellable(() => unwrapped(bookkeeping.alignMemory(remembered)));
  }

  hasOutcome(write: PastWrite): Promise<boolean> {
    return unwrapped(bookkeeping.hasOutcome(write));
  }

  /** A browser that was lost may have left claims that are over, and doubts that it could not record. */
  async enter(epoch: number | null): Promise<void> {
    if (epoch === null || epoch <= this.alignedIn) return;
    this.alignedIn = epoch;
    await this.align();
  }
}
