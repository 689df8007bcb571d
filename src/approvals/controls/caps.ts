import { moneyWords, type Controls, type Money } from "../../loop/policy/controls.js";
import type { Cap } from "../../loop/policy/policy-options.js";
import { CapTotal } from "../../store/cap-totals.js";
import type { Store } from "../../store/store.js";

const UNCOUNTABLE =
  "Its amount cannot be read, or is in a currency that has no cap, so it cannot be counted toward the cap. " +
  "The task's owner must name the amount's field.";

/** An approval, as the caps know it. */
export interface Charge {
  request: string;
  money: Money | undefined;
  at: string;
  /** An approval of the same payment that was never used. */
  replaces?: string;
}

/** What an approval has added to each total, by the total's scope. */
interface Counted {
  format: 1;
  amounts: Record<string, number>;
}

/** Counts one task's approvals toward its caps. Each method gives the reason for a refusal, if there is one. */
export class Caps {
  /** @param batch the name of the task's batch. A task that has none is a batch by itself. */
  constructor(
    private readonly store: Store,
    private readonly controls: Controls,
    private readonly task: { id: string; batch?: string },
  ) {}

  /** Counts nothing. It spares a person a request that could not go anyway. */
  async check(charge: Charge): Promise<string | undefined> {
    const shares = await this.sharesOf(charge);
    for (const { cap, total, amount } of shares ?? []) {
      const spent = await total.read();
      if (Math.round((spent + amount - cap.amount) * 1000) > 0 && amount > 0) return overWords(cap, spent, charge);
    }
    return shares ? undefined : UNCOUNTABLE;
  }

  /** Counts it toward every cap, or toward none. A second call for the same request changes nothing. */
  async count(charge: Charge): Promise<string | undefined> {
    const shares = await this.sharesOf(charge);
    if (!shares) return UNCOUNTABLE;
    if (shares.length === 0) return undefined;
    const id = `${charge.request} ${this.task.id}`;
    // The verdict is kept before anything is taken back, so that a second call cannot come to another.
    const key = this.keyOf(charge.request);
    let verdict = await this.store.read<Counted & { over?: number }>(key);
    if (!verdict) {
      let over: number | undefined;
      for (const [at, { cap, total, amount }] of shares.entries())
        if (over === undefined && amount > 0 && !(await total.add(id, amount, cap.amount))) over = at;
      const amounts = shares.map(({ scope }) => [scope, charge.money?.amount ?? 0] as const);
      const counted = { format: 1, amounts: over === undefined ? Object.fromEntries(amounts) : {}, over } as const;
      verdict = await this.store.writeOnce(key, counted);
    }
    const refused = shares[verdict.over ?? -1];
    for (const { total, amount } of shares.slice(0, verdict.over))
      if (refused ? amount > 0 : amount < 0) await total.add(`back ${id}`, -Math.abs(amount));
    return refused && overWords(refused.cap, await refused.total.read(), charge);
  }

  /** Of several caps on one total, the lowest counts. */
  private async sharesOf({ money, at, replaces }: Charge) {
    const caps = this.controls.capsFor(money)?.toSorted((a, b) => b.amount - a.amount);
    if (!caps) return undefined;
    const earlier = replaces && caps.length > 0 ? await this.store.read<Counted>(this.keyOf(replaces)) : undefined;
    return [...new Map(caps.map((cap) => [this.scopeOf(cap, at), cap]))].map(([scope, cap]) => {
      const amount = (money?.amount ?? 0) - (earlier?.amounts[scope] ?? 0);
      return { cap, scope, amount, total: new CapTotal(this.store, scope) };
    });
  }

  private scopeOf({ per, currency = "", name = "", timeZone = "UTC" }: Cap, at: string): string {
    const { id, batch } = this.task;
    if (per === "batch") return JSON.stringify([batch === undefined ? "task" : "batch", batch ?? id, currency]);
    return JSON.stringify([per, name, currency, new Date(at).toLocaleDateString("sv", { timeZone })]);
  }

  private keyOf(request: string): string {
    return `cap-charges/${this.store.cipher.digest(`${request} ${this.task.id}`)}`;
  }
}

function overWords({ per, amount, currency }: Cap, spent: number, { money }: Charge): string {
  const [cap, used] = [amount, spent].map((each) => moneyWords({ amount: each, currency }));
  return `Its amount is read as ${money && moneyWords(money)}. It would go over the cap of ${cap} for the ${per}, of which ${used} has been approved.`;
}
