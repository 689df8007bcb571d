import type { Ref } from "../../src/loop/journal/identity.js";
import type { Store } from "../../src/store/store.js";
import type { OldRun } from "./loop-1-shapes.js";

/** What a task's runs of older loops left, by their run ids. Temporal may delete a history before a worker returns. */
export class OldRuns {
  constructor(
    private readonly store: Store,
    private readonly task: string,
  ) {}

  /** It is kept among the task's artifacts, so that it is pruned with them. */
  async keep(run: string, left: OldRun): Promise<void> {
    const ref = await this.store.artifacts(this.task).putJson({ format: 1, ...left });
    await this.store.writeOnce(this.key("left", run), ref);
  }

  /** Only the first heir gets it, since what it says is out of date as soon as that heir acts. */
  async claim(run: string, heir: string): Promise<OldRun | undefined> {
    const { store } = this;
    const ref = await store.read<Ref>(this.key("left", run));
    if (!ref || (await store.writeOnce(this.key("heir", run), heir)) !== heir) return undefined;
    return store.artifacts(this.task).getJson<OldRun>(ref);
  }

  private key(kind: string, run: string): string {
    return `old-runs/${this.store.cipher.digest(`${kind} ${run} ${this.task}`)}`;
  }
}
