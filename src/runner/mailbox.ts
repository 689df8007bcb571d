import { fingerprint } from "../base/text.js";
import type { Directions, Message } from "../loop/directions.js";

/** What can be said to a run that is under way. */
export type RunMessage = Message | { compact: NonNullable<Directions["compact"]> };

/** Keeps messages to an agent until a run has read them. */
export class Mailbox {
  private forNextRun: Message[] = [];
  private open: { posted: RunMessage[]; keys: Set<string>; deliver?: (direction: RunMessage) => void } | undefined;

  get isRunning(): boolean {
    return this.open !== undefined;
  }

  post(said: RunMessage): void {
    const { open } = this;
    if (!open) return "text" in said ? this.keep(said) : undefined;
    const direction = "text" in said ? keyed(said, open.keys) : said;
    open.posted.push(direction);
    open.deliver?.(direction);
  }

  keep(message: Message): void {
    this.forNextRun.push(message);
  }

  /** Starts a run, and returns the messages that were kept for it. */
  begin(): Message[] {
    const { keys } = (this.open = { posted: [], keys: new Set<string>() });
    return this.forNextRun.splice(0).map((message) => keyed(message, keys));
  }

  /** From now on the run can be reached. */
  connect(deliver: (direction: RunMessage) => void): void {
    if (this.open) this.open.deliver = deliver;
    for (const direction of this.open?.posted ?? []) deliver(direction);
  }

  /** Returns the messages that the run was sent and never read. */
  end(given: Message[], read: readonly string[]): Message[] {
    const unmatched = [...read];
    const sent = [...given, ...(this.open?.posted ?? []).filter((direction) => "text" in direction)];
    this.open = undefined;
    return sent.filter(({ text }) => !unmatched.includes(text) || !unmatched.splice(unmatched.indexOf(text), 1));
  }
}

/** Keys depend only on the text, so a restarted program that sends its messages again does not duplicate them. */
function keyed(message: Message, taken: Set<string>): Message {
  for (let time = 1; ; time++) {
    const key = `${fingerprint(message.text)} ${time}`;
    if (taken.size < taken.add(key).size) return { ...message, key };
  }
}
