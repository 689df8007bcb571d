import { randomUUID } from "node:crypto";
import { ignoreErrors } from "../base/ignore-errors.js";
import { inBatches, type Store } from "./store.js";

const BEAT_MS = 5000;
/** Clocks of different machines differ a little, and a busy process beats late. */
const ALIVE_MS = 30_000;
const FORGOTTEN_MS = 3_600_000;

export interface WorkerPresence {
  host: string;
  pid: number;
  role: string;
  agents: string[];
  slots: number;
  /** The tasks that hold a slot. */
  tasks: string[];
  startedAt: string;
}

/** Where a console listens, so that every worker can keep its browsers from it. */
export interface ConsolePresence {
  services: { hosts: string[]; ports: number[] }[];
}

interface Kinds {
  workers: WorkerPresence;
  consoles: ConsolePresence;
}

/** The processes that use a store, each by a record that it keeps fresh. */
export class Presence {
  constructor(private readonly store: Store) {}

  /** Keeps `describe()` in the store until `stop`. While the store is down, the process seems to be gone. */
  async announce<Kind extends keyof Kinds>(
    kind: Kind,
    describe: () => Kinds[Kind],
  ): Promise<{ stop(): Promise<void> }> {
    const key = `${kind}/${randomUUID()}`;
    let last: Promise<unknown> = Promise.resolve();
    const beat = () =>
      (last = last.then(() => ignoreErrors(this.store.write(key, { ...describe(), seenAt: Date.now() }))));
    const timer = setInterval(() => void beat(), BEAT_MS).unref();
    await beat();
    return {
      stop: async () => {
        clearInterval(timer);
        await last;
        await ignoreErrors(this.store.backend.delete(key));
      },
    };
  }

  async list<Kind extends keyof Kinds>(kind: Kind): Promise<(Kinds[Kind] & { seenAt: number })[]> {
    const records = await inBatches(await this.store.backend.list(kind), async (key) => {
      const record = await this.store.read<Kinds[Kind] & { seenAt: number }>(key);
      if (record && record.seenAt < Date.now() - FORGOTTEN_MS) await this.store.backend.delete(key);
      return record && record.seenAt > Date.now() - ALIVE_MS ? [record] : [];
    });
    return records.flat();
  }
}
