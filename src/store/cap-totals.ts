import { UsageError } from "../base/errors.js";
import type { Store } from "./store.js";

const FORMAT = 1;

/** One change of a total. Amounts are in thousandths. */
interface Link {
  format: typeof FORMAT;
  id: string;
  total: number;
}

/** How many links there were when a change was first tried. Only a later one can be its own. */
interface Attempt {
  format: typeof FORMAT;
  from: number;
}

const thousandths = (amount: number) => Math.round(amount * 1000);

/**
 * What has been approved under one cap. The total is a chain of numbered records, each of which can be made only once. So
 * of two workers that would add the same link, one fails, and checks its amount again.
 */
export class CapTotal {
  private readonly folder: string;

  constructor(
    private readonly store: Store,
    scope: string,
  ) {
    this.folder = `caps/${store.cipher.digest(scope)}`;
  }

  async read(): Promise<number> {
    return ((await this.link((await this.length()) - 1))?.total ?? 0) / 1000;
  }

  /** Adds `amount` once for this id, however often it is called. False if that would take the total over `limit`. */
  async add(id: string, amount: number, limit = Infinity): Promise<boolean> {
    const attempt: Attempt = { format: FORMAT, from: await this.length() };
    const { from } = await this.store.writeOnce(`${this.folder}/attempts/${this.store.cipher.digest(id)}`, attempt);
    let total = (await this.link(from - 1))?.total ?? 0;
    for (let place = from; ; place++) {
      const own: Link = { format: FORMAT, id, total: total + thousandths(amount) };
      const fits = amount <= 0 || own.total <= thousandths(limit);
      const link = fits ? await this.store.writeOnce(this.keyOf(place), own) : await this.link(place);
      if (!link || link.id === id) return link !== undefined;
      ({ total } = link);
    }
  }

  /** The chain has no gaps, so its end is found by halving. */
  private async length(): Promise<number> {
    let [least, most] = [0, 1];
    while (await this.link(most - 1)) [least, most] = [most, most * 2];
    while (most - least > 1) {
      const middle = (least + most) >> 1;
      if (await this.link(middle - 1)) least = middle;
      else most = middle;
    }
    return least;
  }

  private async link(place: number): Promise<Link | undefined> {
    const link = place < 0 ? undefined : await this.store.read<Link>(this.keyOf(place));
    if (link && link.format !== FORMAT)
      throw new UsageError("A cap's total is from a newer Perdure. Upgrade this one.");
    return link;
  }

  private keyOf(place: number): string {
    return `${this.folder}/links/${place}`;
  }
}
