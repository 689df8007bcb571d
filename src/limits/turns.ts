// A task's turn at a browser, under the limits and the paused logins of the store.
import { setTimeout as sleep } from "node:timers/promises";
import { ignoreErrors } from "../base/ignore-errors.js";
import { count } from "../base/text.js";
import type { Secret } from "../browser/secrets/keyring.js";
import type { SecretSources } from "../rules/secret-sources.js";
import type { Store } from "../store/store.js";
import { TaskRecords } from "../store/task-records.js";
import { PausedLogins } from "./paused-logins.js";
import { Seats, type Room } from "./seats.js";
import { sitesOf, TaskLimits, type TaskLimit } from "./task-limits.js";

/** The clocks of workers may differ by the time between these two. */
export const SEAT_MS = { life: 30_000, renewal: 10_000 };
const LOOK_MS = { each: 200, most: 5000, login: 1000, secrets: 10_000 };

/** What the limits need to know of an agent. */
export interface LimitedAgent {
  name: string;
  profile?: string;
  secretSources: SecretSources;
}

export const roomOf = ({ kind, name, max }: TaskLimit): Room => ({ name: `${kind} ${name}`, max });

/** Undefined if no limit applies to the task. */
export async function seatsFor(store: Store, agent: LimitedAgent, holder: { id: string; epoch: number }) {
  const logins = [...agent.secretSources.entries.map(({ name }) => name), ...(agent.profile ? [agent.profile] : [])];
  const limits = await new TaskLimits(store).of(async () => [
    { kind: "agent", name: agent.name },
    ...logins.map((name) => ({ kind: "login", name }) as const),
    ...sitesOf((await new TaskRecords(store).readClaim(holder.id))?.task.startUrl),
  ]);
  const words = limits
    .map(({ kind, name, max }) => `At most ${count(max, "task")} may use the ${kind} ${name} at once.`)
    .join(" ");
  return limits.length > 0 ? { seats: new Seats(store, holder, limits.map(roomOf), SEAT_MS.life), words } : undefined;
}

export interface TurnWait {
  /** Of the lease that the task will ask for next. */
  epoch: number;
  /** When the task began to wait, which is its place in the line. */
  since: number;
  /** The id of the paused login that it waits for. Without it, it waits for a seat. */
  login?: string;
  waitMs: number;
}

/** Resolves with whether the task may ask for a browser again, at the latest after `waitMs`. */
export async function awaitTurn(
  store: Store,
  agent: LimitedAgent | undefined,
  id: string,
  wait: TurnWait,
  signal: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + wait.waitMs;
  if (wait.login !== undefined) return awaitLogin(store, agent, wait.login, deadline, signal);
  if (!agent) return sleep(LOOK_MS.most, false, { signal });
  const { epoch, since } = wait;
  const lines = new Map<string, Seats>();
  try {
    for (let renewedAt = -Infinity; performance.now() < deadline;) {
      // A limit may be raised or taken away meanwhile.
      const { seats, words = "" } = (await seatsFor(store, agent, { id, epoch })) ?? {};
      const ahead = (await seats?.take(since)) ?? 0;
      if (!seats || ahead === 0) return true;
      if (!lines.has(words) || performance.now() - renewedAt > SEAT_MS.renewal) {
        await lines.set(words, seats).get(words)?.wait(since);
        renewedAt = performance.now();
      }
      await sleep(Math.min(ahead * LOOK_MS.each, LOOK_MS.most), undefined, { signal });
    }
    return false;
  } finally {
    for (const seats of lines.values()) await ignoreErrors(seats.stopWaiting(since));
  }
}

async function awaitLogin(
  store: Store,
  agent: LimitedAgent | undefined,
  login: string,
  deadline: number,
  signal: AbortSignal,
): Promise<boolean> {
  const paused = new PausedLogins(store);
  for (let readAt = performance.now(); await paused.read(login); await sleep(LOOK_MS.login, undefined, { signal })) {
    if (performance.now() >= deadline) return false;
    if (performance.now() - readAt < LOOK_MS.secrets) continue;
    const secrets: Secret[] | undefined = await ignoreErrors(agent?.secretSources.read());
    if (secrets?.every((secret) => paused.idOf(secret) !== login)) break;
    readAt = performance.now();
  }
  return true;
}
