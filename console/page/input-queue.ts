import type { PersonsInput } from "../api/takeover.js";
import { send, type ApiError } from "./api.js";

export type Said = { ok: boolean; text: string; waits?: true };
type Queued = { epoch: number; input: PersonsInput; told: ((wasGiven: boolean) => void)[] };

/** Sends inputs one at a time and in order. If an input fails, the later inputs are dropped, since they relied on it. */
export class InputQueue {
  private readonly waiting: Queued[] = [];
  /** Resolves when the queue is empty. */
  sending: Promise<void> | undefined;

  constructor(
    private readonly path: string,
    private readonly report: (said: Said) => void,
  ) {}

  /** Resolves with whether the page got the input. */
  add(epoch: number, input: PersonsInput): Promise<boolean> {
    const last = this.waiting.at(-1)?.input;
    if (last?.type === "type" && input.type === "type" && !last.secret && !input.secret) last.text += input.text;
    else if (last?.type === "scroll" && input.type === "scroll" && last.direction === input.direction)
      last.amount = Math.min(20, last.amount + input.amount);
    else this.waiting.push({ epoch, input, told: [] });
    const given = new Promise<boolean>((tell) => this.waiting.at(-1)?.told.push(tell));
    this.sending ??= this.drain().finally(() => (this.sending = undefined));
    return given;
  }

  private async drain(): Promise<void> {
    for (let next; (next = this.waiting.shift());) {
      const { told, ...body } = next;
      const said = await send<Said>(this.path, body).catch(({ message }: ApiError): Said => ({
        ok: false,
        text: message,
      }));
      const dropped = said.ok ? [] : this.waiting.splice(0);
      for (const tell of dropped.flatMap((each) => each.told).reverse()) tell(false);
      for (const tell of told.reverse()) tell(said.ok || said.waits === true);
      this.report(said);
    }
  }
}
