import type { Cipher } from "../src/store/cipher.js";
import { Presence, type ConsolePresence } from "../src/store/presence.js";
import { SignOuts } from "../src/store/sign-outs.js";
import type { Services } from "../temporal/services.js";
import { consoleUrlIn } from "../worker/agent-config.js";

/** What a process needs in order to serve the console. */
export class ConsoleHost {
  constructor(private readonly services: Services) {}

  /** From PERDURE_CONSOLE_URL. */
  get publicUrl(): string | undefined {
    return consoleUrlIn(this.services.env);
  }

  /** Seals session cookies, so that every console of the store accepts them. */
  get cipher(): Cipher {
    return this.services.store.cipher;
  }

  get signOuts(): SignOuts {
    return new SignOuts(this.services.store);
  }

  /** Reaches the Temporal server now, so that a wrong address fails at the start. */
  async connect(): Promise<void> {
    await this.services.temporal();
  }

  /** Says so if the store or the Temporal server does not answer. */
  obstacle(): Promise<string | undefined> {
    return this.services.obstacle();
  }

  /** Tells every worker where the console listens, until `stop`, so that no task's browser can reach it. */
  announce(presence: ConsolePresence): Promise<{ stop(): Promise<void> }> {
    return new Presence(this.services.store).announce("consoles", () => presence);
  }
}
