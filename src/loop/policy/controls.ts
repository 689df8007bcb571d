// Who must approve, and how much may be approved. docs/controls.md has these rules in words.
import { count, foldName } from "../../base/text.js";
import type { Cap, SessionPolicyOptions, Tier } from "./policy-options.js";

/** So many different people must approve. */
export interface Quorum {
  approvers: number;
  /** They must belong to this group. */
  group?: string;
}

/** What an approval needs. Every quorum must be met, and one person may count toward several. */
export interface Needs {
  quorums: Quorum[];
  /** Whoever started the task, and so may not answer. */
  starter?: string;
}

/** Somebody who has proved their name with a token. */
export interface Person {
  name: string;
  groups: string[];
}

export interface Money {
  amount: number;
  /** Absent if the page does not say. */
  currency?: string;
}

const isSame = (one: string, other: string | undefined) => other !== undefined && foldName(one) === foldName(other);

export const belongs = ({ groups }: Person, { group }: Quorum): boolean =>
  group === undefined || groups.some((each) => isSame(each, group));

export const isStarter = ({ name }: Person, { starter }: Needs): boolean => isSame(name, starter);

/** The controls of an agent's policy and of a task's. All of them apply. */
export class Controls {
  constructor(private readonly layers: readonly SessionPolicyOptions[]) {}

  get caps(): Cap[] {
    return this.layers.flatMap(({ caps = [] }) => caps);
  }

  get readsAmounts(): boolean {
    return this.layers.some(({ tiers = [], caps = [] }) => tiers.length + caps.length > 0);
  }

  get any(): boolean {
    return this.readsAmounts || this.quorumsFor(undefined).length > 0;
  }

  /** A task cannot choose where the amount is read for its agent's tiers and caps. */
  get amountFields(): string[] {
    const first = this.layers.find((layer) => new Controls([layer]).readsAmounts || layer.amountFields);
    return first?.amountFields ?? [];
  }

  /** @param money undefined if the amount cannot be read */
  quorumsFor(money: Money | undefined): Quorum[] {
    const all = this.layers.flatMap(({ approvers, approverGroup: group, tiers = [] }): Quorum[] => [
      ...(approvers || group ? [{ approvers: approvers ?? 1, group }] : []),
      ...reached(tiers, money),
    ]);
    const most = new Map<string | undefined, number>();
    for (const { approvers, group } of all) most.set(group, Math.max(approvers, most.get(group) ?? 0));
    return [...most].map(([group, approvers]) => ({ approvers, ...(group && { group }) }));
  }

  /** Undefined if there are caps, and none of them can count this. */
  capsFor(money: Money | undefined): Cap[] | undefined {
    const counting = this.layers.map(({ caps = [] }) => caps.length > 0 && caps.filter((cap) => fits(cap, money)));
    return counting.some((caps) => caps && caps.length === 0) ? undefined : counting.flatMap((caps) => caps || []);
  }
}

const fits = ({ currency }: Tier | Cap, money: Money | undefined) =>
  money !== undefined && (!currency || !money.currency || currency === money.currency);

/** No rate of exchange is known, so an amount in a currency that has no tier is as good as unread. */
function reached(tiers: Tier[], money: Money | undefined): Tier[] {
  const fitting = tiers.filter((tier) => fits(tier, money));
  return money && fitting.length > 0 ? fitting.filter(({ from }) => money.amount >= from) : tiers;
}

/** What is still missing once these people have approved. */
export function stillNeeded({ quorums }: Pick<Needs, "quorums">, approvers: readonly Person[]): Quorum[] {
  return quorums
    .map((quorum) => ({
      ...quorum,
      approvers: quorum.approvers - approvers.filter((each) => belongs(each, quorum)).length,
    }))
    .filter(({ approvers }) => approvers > 0);
}

export function quorumWords(quorums: readonly Quorum[]): string {
  const words = ({ approvers, group }: Quorum) =>
    `${count(approvers, "approver")}${group ? ` of the group ${group}` : ""}`;
  return quorums.map(words).join(", and ");
}

/** Why this person's answer does not count. @param earlier those who have approved so far */
export function whyNoSay(
  needs: Needs,
  earlier: readonly Person[],
  { person, decision }: { person?: Person; decision: string },
): string | undefined {
  if (!person)
    return "It counts only from a person with a token of their own. Answer in the console, or set PERDURE_USER_TOKEN.";
  if (isStarter(person, needs)) return `${person.name} started this task, and so may not answer. They can cancel it.`;
  if (earlier.some(({ name }) => isSame(name, person.name)))
    return `${person.name} has approved this already. It still needs ${quorumWords(stillNeeded(needs, earlier))}.`;
  const open = decision === "approve" ? stillNeeded(needs, earlier) : needs.quorums;
  if (open.some((quorum) => belongs(person, quorum))) return undefined;
  return `It needs ${quorumWords(open)}, and ${person.name} is not one.`;
}

export const moneyWords = ({ amount, currency }: Money): string =>
  `${amount
    .toFixed(3)
    .replace(/0$/, "")
    .replace(/\B(?=(\d{3})+\.)/g, ",")}${currency ? ` ${currency}` : ""}`;
