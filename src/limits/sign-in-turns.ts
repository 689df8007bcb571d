// Tasks sign in with one password one at a time, so that the first refusal is also the last.
import { setTimeout as sleep } from "node:timers/promises";
import { ignoreErrors } from "../base/ignore-errors.js";
import type { SignIns } from "../browser-steps/sign-in-guard.js";
import { BrowserError, PageError } from "../browser/cdp/errors.js";
import type { Secret } from "../browser/secrets/keyring.js";
import type { Store } from "../store/store.js";
import { PausedLogins, pauseWords } from "./paused-logins.js";
import { Seats } from "./seats.js";

/** A sign-in that takes longer, or whose worker has died, lets the next one begin. */
const TURN_MS = 20_000;
const LOOK_MS = 50;

export class SignInTurns implements SignIns {
  private readonly paused: PausedLogins;

  /** @param giveWay ends the task's lease, so that it waits with no browser until the login with that id is resumed */
  constructor(
    private readonly store: Store,
    private readonly holder: { id: string; epoch: number },
    private readonly secrets: readonly Secret[],
    private readonly giveWay: (login: string, why: string) => void,
  ) {
    this.paused = new PausedLogins(store);
  }

  async check(name: string, isCorrected = false): Promise<void> {
    const id = this.idOf(name);
    const pause = await this.paused.read(id);
    if (!pause || (pause.task === this.holder.id && isCorrected)) return;
    if (pause.task === this.holder.id)
      throw new PageError(
        `Not done: the site has refused ${name}, and another try could lock the account. Finish with failure, and say so.`,
      );
    this.giveWay(id, pauseWords(pause));
    throw new BrowserError("The task waits for its login.");
  }

  async inTurn<T>(name: string, isCorrected: boolean, signIn: () => Promise<T>): Promise<T> {
    const seats = new Seats(this.store, this.holder, [{ name: `sign-in ${this.idOf(name)}`, max: 1 }], TURN_MS);
    const since = Date.now();
    try {
      for (
        let renewedAt = -Infinity, ahead;
        (ahead = await seats.take(since)) > 0;
        await sleep(Math.min(ahead, 10) * LOOK_MS)
      ) {
        if (performance.now() - renewedAt < TURN_MS / 3) continue;
        await seats.wait(since);
        renewedAt = performance.now();
      }
      await seats.stopWaiting(since);
      await this.check(name, isCorrected);
      return await signIn();
    } finally {
      await ignoreErrors(seats.leave());
    }
  }

  refused(name: string, host: string): Promise<void> {
    return this.paused.pause(this.idOf(name), { name, host, task: this.holder.id, at: new Date().toISOString() });
  }

  left(name: string): Promise<void> {
    return this.paused.noteLeft(this.idOf(name), this.holder.id);
  }

  accepted(name: string): Promise<void> {
    return this.paused.lift(this.idOf(name));
  }

  private idOf(name: string): string {
    const secret = this.secrets.find((each) => each.name === name);
    return secret ? this.paused.idOf(secret) : "none";
  }
}
