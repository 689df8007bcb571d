// Lets only so many tasks do something at once, across workers. A task writes its ticket and then counts the others, so
// of two that come together at least one sees the other. A ticket that is not renewed runs out, since its worker may be dead.
import { inBatches, type Store } from "../store/store.js";

const FORMAT = 1;

/** `name` is any text that stands for what is limited. */
export interface Room {
  name: string;
  max: number;
}

export class Seats {
  private readonly task: string;
  private readonly folders: { seated: string; waiting: string; max: number }[];

  /**
   * @param holder a task's tickets under its other epochs are from browsers that are gone
   * @param lifeMs how long a ticket lasts
   */
  constructor(
    private readonly store: Store,
    private readonly holder: { id: string; epoch: number },
    rooms: readonly Room[],
    private readonly lifeMs: number,
  ) {
    this.task = store.cipher.digest(holder.id);
    this.folders = rooms.map(({ name, max }) => ({ ...foldersOf(store, name), max }));
  }

  /** How many tasks are in a room, and how many wait for it. */
  static async usageOf(store: Store, name: string): Promise<{ running: number; waiting: number }> {
    const { seated, waiting } = foldersOf(store, name);
    const count = async (folder: string) => (await live(store, await store.backend.list(folder))).length;
    return { running: await count(seated), waiting: await count(waiting) };
  }

  /**
   * Takes a seat in every room or in none, and never ahead of a task that has waited longer.
   * @returns how many tasks are in the way, which is 0 once it is seated
   */
  async take(since = Date.now()): Promise<number> {
    const isSeated = (await live(this.store, this.tickets)).length === this.folders.length;
    const before = isSeated ? 0 : await this.inTheWay(since);
    if (before > 0) return before;
    await this.renew();
    const after = isSeated ? 0 : await this.inTheWay(0);
    await (after > 0 ? this.leave() : this.deleteOld());
    return after;
  }

  renew(): Promise<void> {
    return this.write(this.tickets);
  }

  async leave(): Promise<void> {
    await Promise.all(this.tickets.map((key) => this.store.backend.delete(key)));
  }

  /** Takes or renews its place in each room's line. */
  wait(since: number): Promise<void> {
    return this.write(this.places(since));
  }

  async stopWaiting(since: number): Promise<void> {
    await Promise.all(this.places(since).map((key) => this.store.backend.delete(key)));
  }

  async isWanted(): Promise<boolean> {
    const lines = await Promise.all(this.folders.map(({ waiting }) => this.others(waiting)));
    return (await live(this.store, lines.flat(), 1)).length > 0;
  }

  private async inTheWay(since: number): Promise<number> {
    const counts = await inBatches(this.folders, async ({ seated, waiting, max }) => {
      const earlier = (await this.others(waiting)).filter((key) => key < this.placeIn(waiting, since)).sort();
      const taken = (await live(this.store, await this.others(seated))).length;
      const isFull = taken + (await live(this.store, earlier, max)).length >= max;
      return isFull ? Math.max(1, taken + earlier.length - max + 1) : 0;
    });
    return Math.max(0, ...counts);
  }

  private async deleteOld(): Promise<void> {
    const all = (await Promise.all(this.folders.map(({ seated }) => this.store.backend.list(seated)))).flat();
    const isOld = (key: string) => key.includes(this.task) && Number(key.split("-").at(-1)) < this.holder.epoch;
    await Promise.all(all.filter(isOld).map((key) => this.store.backend.delete(key)));
  }

  private async others(folder: string): Promise<string[]> {
    return (await this.store.backend.list(folder)).filter((key) => !key.includes(this.task));
  }

  private async write(keys: string[]): Promise<void> {
    await Promise.all(keys.map((key) => this.store.write(key, { format: FORMAT, until: Date.now() + this.lifeMs })));
  }

  private get tickets(): string[] {
    return this.folders.map(({ seated }) => `${seated}/${this.task}-${this.holder.epoch}`);
  }

  private places(since: number): string[] {
    return this.folders.map(({ waiting }) => this.placeIn(waiting, since));
  }

  private placeIn(line: string, since: number): string {
    return `${line}/${String(since).padStart(15, "0")}-${this.task}`;
  }
}

function foldersOf({ cipher }: Store, name: string) {
  return { seated: `seats/${cipher.digest(name)}`, waiting: `seat-lines/${cipher.digest(name)}` };
}

/** A ticket that ran out long ago is deleted. Its holder would have renewed it by then, and so cannot be about to. */
async function live(store: Store, keys: string[], enough = Infinity): Promise<string[]> {
  const found: string[] = [];
  for (const key of keys) {
    if (found.length >= enough) break;
    const { until = 0 } = (await store.read<{ until: number }>(key)) ?? {};
    if (until > Date.now()) found.push(key);
    else if (until > 0 && until < Date.now() - 600_000) await store.backend.delete(key);
  }
  return found;
}
