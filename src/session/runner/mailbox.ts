import type { Directions, Message } from "../../loop/directions.js";

/** What can be said to a run that is under way. */
export type Direction = Message | { compact: NonNullable<Directions["compact"]> };

/** Holds what is said to an agent until a run can hear it, and until that has. */
export class Mailbox {
  private forNextRun: Message[] = [];
  private open: { posted: Direction[]; deliver?: (direction: Direction) => void } | undefined;

  get isRunning(): boolean {
    return this.open !== undefined;
  }

  post(direction: Direction): void {
    this.open?.posted.push(direction);
    this.open?.deliver?.(direction);
    if (!this.open && "text" in direction) this.keep(direction);
  }

  keep(message: Message): void {
    this.forNextRun.push(message);
  }

  /** A run begins, and takes what has been kept for it. */
  begin(): Message[] {
    this.open = { posted: [] };
    return this.forNextRun.splice(0);
  }

  /** From now on the run can be reached. */
  connect(deliver: (direction: Direction) => void): void {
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
