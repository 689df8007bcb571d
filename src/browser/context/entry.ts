import { fingerprint, idsIn, WORD } from "../../base/text.js";
import { isToken } from "../gate/request-fields.js";
import { isMachineMade, withoutStamps, type Ids } from "../gate/request-keys.js";
import type { EnteredField } from "../in-page/entered.js";
import type { Setting } from "../in-page/setting.js";
import type { Likeness } from "../../loop/journal/identity.js";
import type { NamedValue } from "../../loop/requests.js";
import { decoded, familyOf, idsAfterPath, idsOfAddress, pageOf, placeOf, queryOf } from "./addresses.js";
import { plain, valuesLike } from "./likeness.js";

const MAX_FIELDS = 500;
const MAX_SENT = 200;
const MAX_IDS = 3000;

/**
 * What the task has entered and chosen since it last went to another part of the site. A checkpoint keeps it. All but
 * the fields are digests, since an address or a row may have a secret in a form that no redaction would find.
 */
export interface EntryData {
  /** By the field's key. */
  fields: Record<string, Omit<EnteredField, "key" | "place">>;
  /** The keys of fields that were entered to sign in. */
  ignored: string[];
  /** The ids in the link, address or row that led here, and the values of that address's query. */
  chosen: string[];
  /** That address, and the link to it if that was on the page of a record which the address names too. */
  address?: string;
  link?: string;
  /** The row that was last pressed. */
  row?: string;
  /** The path and heading of the page that has that row. */
  rowPage?: string;
  /** What was last pressed outside a dialog, and on which record. */
  opener?: string;
  /** A row has been pressed in the dialog that it opened. */
  choseInDialog?: boolean;
  /** The latest actions that have made a request, in any piece of work. */
  sent?: string[];
}

/** What an action is about. */
export interface Matter {
  /** Equal for two actions with the same values and record. */
  about: string;
  /** The record with all that the control's form shows, and which fields have been entered, there or elsewhere. */
  form?: { shown: string; entered: string };
  likeness?: Likeness;
  values: NamedValue[];
  /** The ids of the record. */
  ids: Ids;
  /** The ids of the rows, links and addresses that the task itself has chosen. A draft's number is never among them. */
  chosen: Ids;
}

/** Follows one piece of work from page to page, so that a wizard's last page is known by what its first was given. */
export class Entry {
  data: EntryData = { fields: {}, ignored: [], chosen: [] };

  /** @param keyedDigest a digest that nobody can compute without the store's key */
  constructor(private readonly keyedDigest: (text: string) => string) {}

  /** The task goes to an address, which begins a new piece of work. */
  open(address: string): void {
    const { ignored, sent } = this.data;
    const chosen = [...idsOfAddress(address), ...queryOf(address)].map(this.digest);
    this.data = { fields: {}, ignored, sent, chosen, address: this.digest(placeOf(address)) };
  }

  hasSent(press: string): boolean {
    return this.data.sent?.includes(this.digest(press)) === true;
  }

  noteSent(press: string): void {
    if (!this.hasSent(press)) this.data.sent = [...(this.data.sent ?? []).slice(1 - MAX_SENT), this.digest(press)];
  }

  /** The fields of a sign-in are no part of the work that follows it. */
  ignore(keys: string[]): void {
    const { data } = this;
    data.ignored = [...new Set([...data.ignored, ...keys])].slice(-MAX_FIELDS);
    for (const key of keys) delete data.fields[key];
  }

  /** @param enters what the action puts in its control, which the page does not show yet */
  take(control: string, setting: Setting, enters: string | undefined): Matter {
    const { data } = this;
    const fields = withSteadyKeys(setting.fields);
    for (const { key, place, ...field } of fields) {
      if (data.ignored.includes(key) || (place === "control" && field.value === "" && !(key in data.fields))) continue;
      data.fields[key] = field;
    }
    data.fields = Object.fromEntries(
      Object.entries(data.fields)
        .filter(([, { value }]) => value)
        .slice(-MAX_FIELDS),
    );
    const own = fields.find(({ place }) => place === "control");
    const entered = Object.entries(data.fields).filter(([key]) => enters === undefined || key !== own?.key);
    const values = entered.flatMap(([, { name, value, sent }]) =>
      [value, sent ?? []].flat().flatMap((each) => variantsOf(name, each)),
    );
    if (enters !== undefined) values.push({ name: own?.name ?? "", value: enters });
    const { name: named, aliases, ids } = this.recordOf(setting, entered.length > 0 || enters !== undefined);
    const record = setting.row ? named : `${named} ${fingerprint(setting.asksFor.join())}`;
    // A row's button acts on its row, whatever has been typed elsewhere to find that row.
    const bearing = setting.row
      ? entered.filter(([key]) => fields.some((each) => each.key === key && each.place))
      : entered;
    const digestible = bearing.map(([key, { value }]) => `${key}=${plain(value)}`).sort();
    const about = JSON.stringify([digestible, record, enters === undefined ? [] : [control, plain(enters)]]);
    const isThere = data.address === this.digest(placeOf(setting.address));
    const likeness: Likeness = {
      ...(!setting.row && valuesLike(entered, setting)),
      records: [named, ...aliases],
      ...(isThere && { address: data.address, family: this.digest(familyOf(setting.address)), link: data.link }),
    };
    this.moveOn(control, setting, named);
    const inForm = [...setting.shownValues, ...fields.flatMap(({ place, value }) => (place && value) || [])];
    const shown = JSON.stringify([[...new Set(inForm.map(plain))].sort(), record]);
    const isSent = inForm.length > 0 && enters === undefined;
    const form = isSent && { shown, entered: JSON.stringify(bearing.map(([key]) => key).sort()) };
    const alike = enters === undefined && { likeness };
    return { about, values, ids, chosen: this.chosenSoFar(), ...(form && { form }), ...alike };
  }

  /** The ids that have been chosen by now. Later choices do not change the set. */
  private chosenSoFar(): Ids {
    const digests = new Set(this.data.chosen);
    return { has: (word) => digests.size > 0 && /\p{N}/u.test(word) && digests.has(this.digest(word)) };
  }

  private recordOf(setting: Setting, hasValues: boolean): { name: string; aliases: string[]; ids: Ids } {
    const { row, dialog, heading, address, hidden, shownIds, shownValues } = setting;
    const [chosen, { opener = "" }] = [this.chosenSoFar(), this.data];
    if (row) return { name: row.name, aliases: [], ids: new Set(row.ids) };
    // The opener stands for what was chosen before it. Which ids those were depends on the way that the task came.
    const isOpeners = dialog !== undefined && opener !== "" && !this.data.choseInDialog;
    // While something is being entered, an id that the task did not choose may be a draft's, which is new each time.
    const counts = (id: string) =>
      hasValues ? !isOpeners && chosen.has(id) : chosen.has(id) || !isMachineMade(id) || shownIds.includes(id);
    const withIds = (text: string) =>
      text.toLowerCase().replace(WORD, (word) => (idsIn(word).every(counts) ? word : "*"));
    const { pathname = "", search = "", hash = "" } = URL.parse(address) ?? {};
    const path = withIds(decoded(pathname.replace(/;[^/]*/g, "")));
    const fields = hasValues
      ? []
      : hidden.filter((field) => !isToken(field)).flatMap(({ value }) => idsIn(value).filter(counts));
    const inAddress = [path, ...idsAfterPath(search + hash).filter(counts)];
    // The words of a heading may include the record's state. They are needed only if no id names the record.
    const inHeading = idsIn(withIds(heading));
    const isNamed = inHeading.length > 0 || idsIn(inAddress.join(" ")).length > 0;
    const parts = [
      ...(isNamed ? inHeading : [withIds(heading)]),
      ...inAddress,
      ...queryOf(address).filter(this.isChosen),
      ...fields.filter((id) => shownIds.includes(id)),
    ];
    const ids = idsIn(parts.join(" "));
    // A toolbar or a panel acts on the row that was selected, and a dialog on whatever opened it.
    const selected = ids.length === 0 || this.data.rowPage === this.digest(pageOf(setting)) ? this.data.row : "";
    const context = dialog === undefined ? selected : `${withIds(dialog)} ${opener}`;
    // Which ids of a heading were chosen depends on the way that the task came, and the page behind a dialog may change.
    const shownHidden = fields.filter((id) => shownIds.includes(id));
    const byAddress = dialog === undefined && idsIn(inAddress.join(" ")).length > 0;
    const titled = idsIn(dialog ?? "").filter((id) => /\p{L}/u.test(id) && chosen.has(id));
    const aliases = [
      ...(byAddress ? [JSON.stringify([placeOf(address), idsIn(heading), shownHidden, selected ?? ""])] : []),
      ...(titled.length > 0 && !this.data.choseInDialog ? [titled.join()] : []),
    ];
    // A form that came filled in is known by what it shows.
    if (!hasValues) fields.push(...shownValues.map((value) => value.toLowerCase()));
    // A draft's number does not tell two pieces of work apart, but it does show which request is this action's.
    const own = new Set([...ids, ...fields, ...idsIn(decoded(pathname)).filter((id) => shownIds.includes(id))]);
    const has = (id: string) => own.has(id) || chosen.has(id);
    return { name: JSON.stringify([parts, context ?? ""]), aliases, ids: { has } };
  }

  private moveOn(control: string, setting: Setting, record: string): void {
    const { link, row, dialog, fields } = setting;
    const staysOnRecord = link !== undefined && !row && idsOfAddress(link).some(this.isChosen);
    if (link) this.open(link);
    const { data } = this;
    if (staysOnRecord) data.link = this.digest(`${control} ${record}`);
    if (row) delete data.link;
    const box = fields.find(({ place }) => place === "control");
    const ids = row?.ids.map(this.digest) ?? [];
    // To tick a row's box adds that row to those that have been chosen, and to press anything else in it chooses it alone.
    if (row && box) data.chosen = box.value ? withoutRow(data.chosen, ids) : [...data.chosen, ...ids].slice(-MAX_IDS);
    else if (row) {
      data.chosen = [...(link ? data.chosen : []), ...ids];
      Object.assign(data, { row: this.digest(row.name), rowPage: this.digest(pageOf(setting)) });
    }
    if (dialog === undefined) data.opener = this.digest(`${control} ${record}`);
    data.choseInDialog = dialog !== undefined && (row !== undefined || data.choseInDialog);
  }

  private readonly digest = (text: string): string => this.keyedDigest(text).slice(0, 12);

  private readonly isChosen = (word: string): boolean => this.data.chosen.includes(this.digest(word));
}

export function redactedEntry(data: EntryData, redact: (text: string) => string): EntryData {
  const isClean = (text = "") => redact(text) === text;
  const clean = Object.entries(data.fields).filter(([key, { name, value, sent }]) =>
    [key, name, value, sent].every(isClean),
  );
  return { ...data, fields: Object.fromEntries(clean), ignored: data.ignored.filter(isClean) };
}

/** Rows can have an id in common, such as a date, so ids are taken out only where they stand together as this row's. */
function withoutRow(chosen: string[], row: string[]): string[] {
  const startsAt = (start: number) => row.every((id, offset) => chosen[start + offset] === id);
  return chosen.filter((_, at) => !row.some((_id, offset) => startsAt(at - offset)));
}

/** Fields that are named by the time are numbered in their order instead. */
function withSteadyKeys(fields: EnteredField[]): EnteredField[] {
  const seen = new Map<string, number>();
  return fields.map((field) => {
    const key = withoutStamps(field.key);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return key === field.key ? field : { ...field, key: `${key} ${seen.get(key)}`, name: withoutStamps(field.name) };
  });
}

/** A ticked box is known in a request by the ids of its row. */
function variantsOf(name: string, value: string): NamedValue[] {
  return (value.startsWith("✓") ? idsIn(value).slice(0, 1) : [value]).map((each) => ({ name, value: each }));
}
