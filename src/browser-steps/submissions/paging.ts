import { LRUCache } from "lru-cache";
import type { Setting } from "../../browser/in-page/setting.js";

const LEAST_ROWS = 2;

/** Tells a press of "Next" on one page of a list from the same press on the page before. */
export class Paging {
  /** How often each press has turned a page. */
  private readonly turns = new LRUCache<string, number>({ max: 200 });
  private last: { press: string; setting: Setting } | undefined;

  /**
   * Call this for each action. Returns a text that differs from the last for this press if that press turned a page.
   * @param press the same for two actions with the same control, values and record
   */
  occasionOf(press: string, setting: Setting | undefined): string {
    const { last, turns } = this;
    if (last && setting && isTurned(last.setting, setting)) turns.set(last.press, (turns.get(last.press) ?? 0) + 1);
    // A form that is sent does not turn pages, whatever becomes of a list beside it.
    const sendsForm = setting?.fields.some(({ place, value }) => place && value);
    this.last = setting && !sendsForm && !setting.row ? { press, setting } : undefined;
    return turns.has(press) ? `${turns.get(press)} ${setting?.listed[0]}` : "";
  }
}

/** Whether the same page now lists other rows. A payment adds a row or changes some, and leaves the rest. */
function isTurned(before: Setting, after: Setting): boolean {
  const placeOf = ({ address, heading }: Setting) => `${address.replace(/[?#].*/, "")} ${heading}`.replace(/\d+/g, "");
  const gone = before.listed.filter((row) => !after.listed.includes(row)).length;
  const come = after.listed.filter((row) => !before.listed.includes(row)).length;
  return placeOf(before) === placeOf(after) && come > 0 && gone >= LEAST_ROWS && gone * 2 > before.listed.length;
}
