import { NotFoundError } from "../src/base/errors.js";
import { clip } from "../src/base/text.js";
import { PausedLogins, type PausedLogin } from "../src/limits/paused-logins.js";
import { Seats } from "../src/limits/seats.js";
import { TaskLimits, type TaskLimit } from "../src/limits/task-limits.js";
import { roomOf } from "../src/limits/turns.js";
import { inBatches, type Store } from "../src/store/store.js";

export interface LimitStatus extends TaskLimit {
  /** How many tasks have a browser under it, and how many wait for one. */
  running: number;
  waiting: number;
}

/** How many tasks may use one agent, login or site at once, and the logins that are paused. Both hold for all workers. */
export class Limits {
  /** @internal */
  constructor(private readonly store: Store) {}

  /** Replaces any limit of that kind and name. Tasks that have a browser already are not counted until they get their next. */
  set(limit: TaskLimit): Promise<TaskLimit> {
    return new TaskLimits(this.store).set(limit);
  }

  remove(limit: Omit<TaskLimit, "max">): Promise<void> {
    return new TaskLimits(this.store).remove(limit);
  }

  async list(): Promise<LimitStatus[]> {
    const { store } = this;
    return inBatches(await new TaskLimits(store).list(), async (limit) => ({
      ...limit,
      ...(await Seats.usageOf(store, roomOf(limit).name)),
    }));
  }

  /** The logins whose sign-in a site has refused, oldest first. */
  paused(): Promise<PausedLogin[]> {
    return new PausedLogins(this.store).list();
  }

  /** Lets tasks sign in again with the secret of that name. Returns the pauses that it has ended. */
  async resume(name: string): Promise<PausedLogin[]> {
    const lifted = await new PausedLogins(this.store).resume(name);
    if (lifted.length > 0) return lifted;
    throw new NotFoundError(`No login with the secret "${clip(name, 100)}" is paused.`);
  }
}
