// Finds the lists in a request, however its page has packed them.
import type { NamedValue } from "../../loop/requests.js";
import { packedIn } from "./request-body.js";
import { isToken } from "./request-fields.js";
import type { RequestIdentity } from "./request-identity.js";
import { isMachineMade } from "./request-keys.js";

/** The place of an item in a field's name: a number or an id, as in `payments.0.amount` or `payments[3f2a91c0][amount]`. */
const PLACE = /(?<=^|[.[])(?:\d+|(?=[\w-]*\d)[\w-]{8,})(?=$|[.\]])/g;
/** A request with more fields is not searched for lists. */
const MAX_FIELDS = 2000;

/** A name that comes again begins another item. */
function numbered(fields: NamedValue[]): NamedValue[] {
  const seen = new Map<string, number>();
  for (const { name } of fields) seen.set(name, seen.has(name) ? 0 : -1);
  return fields.map(({ name, value }) => {
    const nth = seen.get(name) ?? -1;
    if (nth >= 0) seen.set(name, nth + 1);
    return { name: nth >= 0 ? `${nth}.${name}` : name, value };
  });
}

/** The items of each list, and the whole that they are part of. Each is given as a request that has nothing else. */
export function listsOf(request: RequestIdentity): { whole: RequestIdentity; lists: RequestIdentity[][] } {
  const all =
    request.fields.length > MAX_FIELDS ? [] : numbered(request.fields).flatMap((field) => packedIn(field) ?? field);
  const lists = new Map<string, Map<string, NamedValue[]>>();
  for (const field of all.length > MAX_FIELDS ? [] : all)
    for (const { 0: place, index } of field.name.matchAll(PLACE)) {
      const name = field.name.slice(0, index);
      const items = lists.get(name) ?? new Map<string, NamedValue[]>();
      lists.set(name, items.set(place, [...(items.get(place) ?? []), field]));
    }
  const only = (fields: NamedValue[]) => ({ ...request, url: new URL(request.url.origin), fields });
  return { whole: only(all), lists: [...lists.values()].map((items) => [...items.values()].map(only)) };
}

/** An item without what an outbox gives each entry for itself, such as an id and a time. */
export function contentOf({ fields }: RequestIdentity): string {
  const own = fields.filter((field) => !isMachineMade(field.value) && !isToken(field) && !/\bid\]?$/i.test(field.name));
  return JSON.stringify(own.map(({ name, value }) => [name.replace(PLACE, ""), value]));
}
