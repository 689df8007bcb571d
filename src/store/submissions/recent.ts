import { ignoreErrors } from "../../base/ignore-errors.js";
import type { Ref } from "../../loop/journal/identity.js";
import type { Sought } from "../../loop/receipts/receipt-steps.js";
import { isDamage } from "../backend.js";
import { inBatches, type Store } from "../store.js";
import { FORMAT, known } from "./settlements.js";

const KEPT_MS = 3_600_000;
/** A record that was sent this long before another may still reach a list after it. */
const LAG_MS = 300_000;
const MAX_READ = 200;

interface Sent {
  site: string;
  control: string;
  form?: string;
  at: string;
  values: Value[];
  rows: { values: Value[] }[];
}

interface Value {
  kind: string;
  value: string;
}

/** A write whose record the task `asker` is looking for. */
interface Search extends Pick<Sought, "task" | "marks" | "answered" | "typed" | "holdsNothing"> {
  asker: string;
}

interface Note {
  format: typeof FORMAT;
  task: string;
  marks: Ref;
}

/**
 * The submissions of the last hour, by site. When a list gains a record, these say whether another task may have made
 * it. A note's key has its time and digests of its control and its values, so that few notes need to be read.
 */
export class RecentSubmissions {
  private readonly tidied = new Set<string>();

  constructor(private readonly store: Store) {}

  async add(sent: Sent, note: Omit<Note, "format">): Promise<void> {
    const folder = this.folderOf(sent);
    const name = [Date.parse(sent.at), ...this.tagsOf(sent), this.digest(`${note.task} ${note.marks}`)].join("-");
    const key = `${folder}/${name}`;
    await this.store.write(key, { format: FORMAT, ...note } satisfies Note);
    if (!this.tidied.has(folder)) void ignoreErrors(this.tidy(folder));
  }

  /**
   * The marks of what other tasks sent shortly before `sent`, or have sent since, with the same references or values. For a doubt or
   * for ticked rows, whatever they sent by the same control counts too, since a record shows only some of the values.
   * For typing, everything counts.
   */
  async around<Marks extends Sent>(sent: Sent, search: Search): Promise<Marks[]> {
    const { asker, task: sender, marks, answered, typed, holdsNothing } = search;
    const { store } = this;
    const [control, values] = this.tagsOf(sent);
    const isAlike = ([, itsControl, itsValues]: string[]) =>
      typed || itsValues === values || (itsControl === control && (!answered || sent.rows.length > 0));
    const keys = (await store.backend.list(this.folderOf(sent))).filter(
      (key) => timeOf(key) >= Date.parse(sent.at) - LAG_MS && isAlike(partsOf(key)),
    );
    const distance = (key: string) => Math.abs(timeOf(key) - Date.parse(sent.at));
    const nearest = keys.sort((a, b) => distance(a) - distance(b)).slice(0, MAX_READ);
    const found = await inBatches(nearest, async (key) => {
      try {
        const note = known(await store.read<Note>(key));
        if (!note || note.task === asker || (note.task === sender && note.marks === marks)) return [];
        // What the sender's other controls sent before the write are the steps that led up to it, such as a wizard's pages.
        const isStep = note.task === sender && partsOf(key)[1] !== control && timeOf(key) <= Date.parse(sent.at);
        if (isStep && !holdsNothing) return [];
        const other = await store.artifacts(note.task).getJson<Marks>(note.marks);
        // Another button of the same form is likelier to have made the record than a request that holds nothing.
        return isStep && other.form !== sent.form ? [] : [other];
      } catch (error) {
        // Its task has been pruned.
        if (isDamage(error)) return [];
        throw error;
      }
    });
    return found.flat();
  }

  private async tidy(folder: string): Promise<void> {
    const { backend } = this.store;
    this.tidied.add(folder);
    const old = (await backend.list(folder)).filter((key) => timeOf(key) < Date.now() - KEPT_MS);
    await inBatches(old, (key) => backend.delete(key));
  }

  private tagsOf({ control, values, rows }: Sent): [control: string, values: string] {
    const all = [...values, ...rows.flatMap((row) => row.values)];
    // A list may not show the memo in which two payments of one invoice differ.
    const references = all.filter(({ kind }) => kind === "reference");
    const telling = (references.length > 0 ? references : all).map(({ value }) => value);
    return [this.digest(control), this.digest(JSON.stringify(telling.sort()))];
  }

  private folderOf({ site }: Sent): string {
    return `recent-submissions/${this.store.cipher.digest(site).slice(0, 24)}`;
  }

  private digest(text: string): string {
    return this.store.cipher.digest(text).slice(0, 12);
  }
}

const partsOf = (key: string) => key.slice(key.lastIndexOf("/") + 1).split("-");
const timeOf = (key: string) => Number(partsOf(key)[0]);
