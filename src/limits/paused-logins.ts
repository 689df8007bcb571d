// A password that a site has refused is not tried again by any task, since a few more tries would lock the account.
import type { Secret } from "../browser/secrets/keyring.js";
import { inBatches, type Store } from "../store/store.js";
import { TaskRecords } from "../store/task-records.js";

const FORMAT = 1;

/** A login whose sign-in a site has refused. */
export interface PausedLogin {
  /** The name of its secret. */
  name: string;
  host: string;
  /** The task whose sign-in was refused, and when. */
  task: string;
  at: string;
}

export class PausedLogins {
  constructor(private readonly store: Store) {}

  /** The value is part of it, so a new password is not paused. */
  idOf({ name, hosts, value }: Secret): string {
    return this.store.cipher.digest(JSON.stringify(["login", name, hosts.patterns, value]));
  }

  pause(id: string, login: PausedLogin): Promise<void> {
    return this.store.write(`paused-logins/${id}`, { format: FORMAT, ...login });
  }

  read(id: string): Promise<PausedLogin | undefined> {
    return this.at(`paused-logins/${id}`);
  }

  lift(id: string): Promise<void> {
    return this.store.backend.delete(`paused-logins/${id}`);
  }

  async list(): Promise<PausedLogin[]> {
    return (await this.all()).map(([, login]) => login).sort((a, b) => a.at.localeCompare(b.at));
  }

  /** Returns the pauses that it has lifted. */
  async resume(name: string): Promise<PausedLogin[]> {
    const own = (await this.all()).filter(([, login]) => login.name === name);
    await inBatches(own, ([key]) => this.store.backend.delete(key));
    return own.map(([, login]) => login);
  }

  private async all(): Promise<[key: string, login: PausedLogin][]> {
    const keys = await this.store.backend.list("paused-logins");
    const logins = await inBatches(keys, (key) => this.at(key));
    return keys.flatMap((key, at) => (logins[at] ? [[key, logins[at]]] : []));
  }

  /** Notes that the task has got past the form. */
  async noteLeft(id: string, task: string): Promise<void> {
    const login = await this.read(id);
    if (login?.task === task) await this.store.write(`paused-logins/${id}`, { format: FORMAT, ...login, isLeft: true });
  }

  /** If the task has got past the form and succeeded, the site had only been slow to let it in. */
  private async at(key: string): Promise<PausedLogin | undefined> {
    const stored = await this.store.read<PausedLogin & { isLeft?: true }>(key);
    if (!stored) return undefined;
    const { name, host, task, at, isLeft } = stored;
    return isLeft && (await new TaskRecords(this.store).readConclusion(task))?.result.status === "success"
      ? void (await this.store.backend.delete(key))
      : { name, host, task, at };
  }
}

export const pauseWords = ({ name, host, task }: PausedLogin): string =>
  `${host} refused a sign-in with ${name}, in the task ${task}. So that the account is not locked, tasks wait until that secret ` +
  `has a new value, or until you run: perdure limit resume ${name}`;
