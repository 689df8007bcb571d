import type { Store } from "../../src/store/store.js";
import type { OldRun } from "./loop-1.js";

/** What the runs of older loops left, by their run ids. Temporal may delete their histories before a worker returns. */
export class OldRuns {
  constructor(private readonly store: Store) {}

  async keep(run: string, left: OldRun): Promise<void> {
    await this.store.writeOnce(this.key("left", run), { format: 1, ...left });
  }

  /** Only the first heir gets it, since what it says is out of date as soon as that heir acts. */
  async claim(run: string, heir: string): Promise<OldRun | undefined> {
    const left = await this.store.read<OldRun>(this.key("left", run));
    return left && (await this.store.writeOnce(this.key("heir", run), heir)) === heir ? left : undefined;
  }

  private key(kind: string, run: string): string {
    return `old-runs/${this.store.cipher.digest(`${kind} ${run}`)}`;
  }
}
