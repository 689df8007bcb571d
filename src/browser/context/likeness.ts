// The values of a press, in forms that do not depend on the rest of its page.
import { amountOf, foldName } from "../../base/text.js";
import type { Likeness } from "../../loop/journal/identity.js";
import type { EnteredField } from "../in-page/entered.js";
import type { Setting } from "../in-page/setting.js";

export const plain = (value: string): string => amountOf(value) ?? foldName(value);

/** @param entered by each field's key */
export function valuesLike(
  entered: [string, Pick<EnteredField, "name" | "value" | "sent">][],
  { asksFor, shownValues }: Setting,
): Pick<Likeness, "entered" | "shown"> {
  const listed = (fields: typeof entered) => fields.map(([key, { value }]) => `${key}=${plain(value)}`).sort();
  // A wizard's later steps have the same values, but no longer show their fields.
  const inView = asksFor.filter((kind) => entered.some(([, { name }]) => kind.endsWith(` ${name}`)));
  const shown = shownValues.map(plain);
  const elsewhere = entered.filter(([, { value, sent = value }]) => !shown.includes(plain(sent)));
  return {
    ...(entered.length > 0 && { entered: JSON.stringify([listed(entered), inView]) }),
    ...(shown.length > 0 && { shown: JSON.stringify([shown, listed(elsewhere)]) }),
  };
}

/** @param occasion what tells this press from an equal one, such as the rows that a Next turns over */
export function digested(likeness: Likeness, occasion: string | undefined, digest: (text: string) => string): Likeness {
  const short = (text: string) => digest(`${text} ${occasion}`).slice(0, 10);
  const { entered, shown, records } = likeness;
  const hasValues = (entered ?? shown) !== undefined;
  return {
    ...likeness,
    entered: entered && short(entered),
    shown: shown && short(shown),
    records: hasValues ? records.map(short) : [],
  };
}
