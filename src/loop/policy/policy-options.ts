import type { Action } from "../actions.js";

/** From an amount upwards, an approval needs more people, or other people. */
export interface Tier {
  from: number;
  /** A code such as `EUR`. @default every currency */
  currency?: string;
  approvers: number;
  /** The group that they must belong to. @default any */
  group?: string;
}

/** The most that may be approved in one batch, or in one day. */
export interface Cap {
  per: "batch" | "day";
  amount: number;
  /** A code such as `EUR`. @default every currency */
  currency?: string;
  /** Daily caps of one name and currency share one total, across all tasks of the store. @default "" */
  name?: string;
  /** In which a day begins. @default "UTC" */
  timeZone?: string;
}

// The loop cannot import zod, so the schema is apart: `policyShape` in config/task-options.ts.
/** What a task may do, where it may go, and what needs a person's approval. */
export interface SessionPolicyOptions {
  /** The only hosts that the browser may reach: `example.com`, `*.example.com`, `localhost:3000`. @default all */
  allowedDomains?: string[];
  /** Hosts that the browser may not reach, even if `allowedDomains` includes them. @default none */
  blockedDomains?: string[];
  /** The only types of action that may run. @default all */
  allowedActions?: Action["type"][];
  /** A person must approve using any control or tool whose name contains one of these texts. @default none */
  askBefore?: string[];
  /** A person must approve requests that match, as `"POST /pay*"`. `"writes"` matches every write but a sign-in. @default none */
  askBeforeRequest?: string[];
  /** An approval needs this many different people with tokens of their own, none of whom started the task. @default anybody's one answer */
  approvers?: number;
  /** The group that the approvers must belong to. @default any */
  approverGroup?: string;
  /** Every tier that an amount reaches applies. An amount that cannot be read reaches them all. @default none */
  tiers?: Tier[];
  /** What would go over a cap is refused. @default none */
  caps?: Cap[];
  /** The labels under which pages show the amount, for tiers and caps. @default the only amount that the page shows */
  amountFields?: string[];
  /** Up to 5 pages that list what the task's submissions make. An address may be relative to the start page, and have `{{inputs}}`. @default none */
  receipts?: string[];
}

export interface AgentPolicyOptions extends SessionPolicyOptions {
  /** Requests that change nothing, as `"POST /search*"` or a preset's name. They are not journaled. @default none */
  safeToRepeat?: string[];
}

/** A policy without its receipts pages. They allow and forbid nothing, so naming them does not make a task another. */
export function restrictionsOf(policy: SessionPolicyOptions | undefined): SessionPolicyOptions | undefined {
  const rules = Object.entries(policy ?? {}).filter(([name, list]) => name !== "receipts" && list !== undefined);
  return rules.length > 0 ? Object.fromEntries(rules) : undefined;
}

/** Each part that `given` has replaces that of `kept`. An empty list takes a rule away, unless it is a list of what is allowed. */
export function changedPolicy(
  kept: SessionPolicyOptions | undefined,
  given: SessionPolicyOptions | undefined,
): SessionPolicyOptions | undefined {
  const parts = [kept, given].flatMap((policy) => Object.entries(policy ?? {})).filter(([, it]) => it !== undefined);
  const left = Object.entries(Object.fromEntries(parts)).filter(
    ([name, part]) => !Array.isArray(part) || part.length > 0 || name.startsWith("allowed"),
  );
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}
