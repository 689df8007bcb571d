import { ignoreErrors } from "../../base/ignore-errors.js";
import type { Ref } from "../../loop/journal/writes.js";
import { isDamage } from "../backend.js";
import { inBatches, type Store } from "../store.js";
import { FORMAT, known } from "./settlements.js";

const KEPT_MS = 3_600_000;
/** A record that was sent this long before another may still reach a list after it. */
const LAG_MS = 300_000;
const MAX_READ = 200;
const TIME_DIGITS = 13;

interface Sent {
  site: string;
  control: string;
  at: string;
}

interface Note {
  format: typeof FORMAT;
  task: string;
  marks: Ref;
}

/**
 * The submissions of the last hour for which a receipts page was read, by site and control. When a list gains a record,
 * these say whether another task may have made it.
 */
export class RecentSubmissions {
  private readonly tidied = new Set<string>();

  constructor(private readonly store: Store) {}

  async add(sent: Sent, note: Omit<Note, "format">): Promise<void> {
    const folder = this.folderOf(sent);
    const key = `${folder}/${Date.parse(sent.at)}-${this.store.cipher.digest(`${note.task} ${note.marks}`).slice(0, 12)}`;
    await this.store.write(key, { format: FORMAT, ...note } satisfies Note);
    if (!this.tidied.has(folder)) void ignoreErrors(this.tidy(folder));
  }

  /** The marks of what other tasks than `task` sent shortly before `sent`, or have sent since. */
  async around<Marks>(sent: Sent, task: string): Promise<Marks[]> {
    const { store } = this;
    const keys = (await store.backend.list(this.folderOf(sent))).filter(
      (key) => timeOf(key) >= Date.parse(sent.at) - LAG_MS,
    );
    const distance = (key: string) => Math.abs(timeOf(key) - Date.parse(sent.at));
    const nearest = keys.sort((a, b) => distance(a) - distance(b)).slice(0, MAX_READ);
    const found = await inBatches(nearest, async (key) => {
      try {
        const note = known(await store.read<Note>(key));
        return note && note.task !== task ? [await store.artifacts(note.task).getJson<Marks>(note.marks)] : [];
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

  private folderOf({ site, control }: Sent): string {
    return `recent-submissions/${this.store.cipher.digest(`${site} ${control}`).slice(0, 24)}`;
  }
}

const timeOf = (key: string) => Number(key.slice(key.lastIndexOf("/") + 1).slice(0, TIME_DIGITS));
