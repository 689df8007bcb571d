// How many tasks may use one agent, login or site at once. The limits are in the store, so they hold for all workers.
import { NotFoundError, UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import { inBatches, type Store } from "../store/store.js";

const FORMAT = 1;
const MAX_TASKS = 1000;

export const LIMIT_KINDS = ["agent", "login", "site"] as const;

/** The most tasks that may have a browser at once for one agent, login or site. */
export interface TaskLimit {
  kind: (typeof LIMIT_KINDS)[number];
  /** An agent's name, the name of a secret or of a saved login, or a site's host. */
  name: string;
  max: number;
}

type Subject = Pick<TaskLimit, "kind" | "name">;

export class TaskLimits {
  constructor(private readonly store: Store) {}

  /** @throws UsageError */
  async set(given: TaskLimit): Promise<TaskLimit> {
    if (!Number.isInteger(given.max) || given.max < 1 || given.max > MAX_TASKS)
      throw new UsageError(`A limit is a whole number from 1 to ${MAX_TASKS}.`);
    const limit = { ...subjectOf(given), max: given.max };
    await this.store.write(this.keyOf(limit), { format: FORMAT, ...limit });
    return limit;
  }

  /** @throws NotFoundError */
  async remove(given: Subject): Promise<void> {
    const { kind, name } = subjectOf(given);
    const key = this.keyOf({ kind, name });
    if (!(await this.store.read(key))) throw new NotFoundError(`The ${kind} "${name}" has no limit.`);
    await this.store.backend.delete(key);
  }

  async list(): Promise<TaskLimit[]> {
    const limits = await this.read(await this.store.backend.list("limits"));
    return limits.sort((a, b) => a.kind.localeCompare(b.kind) || a.name.localeCompare(b.name));
  }

  /** Those that are set for any of the subjects, which are worked out only if the store has a limit. */
  async of(subjects: () => Promise<Subject[]>): Promise<TaskLimit[]> {
    const all = await this.store.backend.list("limits");
    const own = all.length > 0 ? (await subjects()).map((each) => this.keyOf(each)) : [];
    return this.read(all.filter((key) => own.includes(key)));
  }

  private async read(keys: string[]): Promise<TaskLimit[]> {
    const stored = await inBatches(keys, (key) => this.store.read<TaskLimit>(key));
    return stored.flatMap((each) => (each ? { kind: each.kind, name: each.name, max: each.max } : []));
  }

  private keyOf({ kind, name }: Subject): string {
    return `limits/${this.store.cipher.digest(`${kind}\n${name}`)}`;
  }
}

/** A limit for a host holds on all its ports, and one that names a port holds on that port. */
export function sitesOf(url: string | undefined): Subject[] {
  const { host, hostname } = URL.parse(url ?? "") ?? {};
  return [...new Set([host, hostname])].flatMap((name) =>
    name ? { kind: "site", name: name.replace(/^www\./, "") } : [],
  );
}

function subjectOf({ kind, name }: Subject): Subject {
  if (!LIMIT_KINDS.includes(kind)) throw new UsageError(`A limit is for one of: ${LIMIT_KINDS.join(", ")}.`);
  const text = String(name).trim();
  const [site] = kind === "site" && !text.includes("*") ? sitesOf(text.includes("://") ? text : `https://${text}`) : [];
  if (site) return site;
  if (kind !== "site" && /^\w[\w.-]{0,99}$/.test(text)) return { kind, name: text };
  const wanted = {
    agent: "an agent's name",
    login: "the name of a secret or of a saved login",
    site: "one host, such as erp.example.com",
  };
  throw new UsageError(`${JSON.stringify(clip(text, 100))} is not ${wanted[kind]}.`);
}
