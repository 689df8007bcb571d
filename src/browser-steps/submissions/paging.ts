import { LRUCache } from "lru-cache";

/** Tells a press of "Next" on one page of a list from the same press on the page before. */
export class Paging {
  private readonly presses = new LRUCache<string, { listed: string[]; page: string }>({ max: 50 });

  /**
   * Returns a name for the page of the list, which is empty until the rows have been replaced between two equal presses.
   * A press that adds a row or changes some, as a payment does, has not turned the page.
   */
  turn(control: string, about: string, listed: string[]): string {
    const key = `${control} ${about}`;
    const last = this.presses.get(key);
    const gone = last?.listed.filter((row) => !listed.includes(row)) ?? [];
    const come = listed.filter((row) => !last?.listed.includes(row));
    const isTurned = come.length > 0 && gone.length * 2 > (last?.listed.length ?? 0);
    const page = isTurned ? come.join("\n") : (last?.page ?? "");
    this.presses.set(key, { listed, page });
    return page;
  }
}
