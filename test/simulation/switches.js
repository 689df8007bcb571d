// Switches one of the product's rules off, to show that the simulation notices.
import { ReceiptCounter } from "../../dist/src/browser-steps/receipts/receipt-counter.js";
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { OUTBOX_RULES } from "../../dist/src/loop/journal/outbox-rules.js";
import { RULES } from "../../dist/src/loop/journal/rules.js";
import { RecentSubmissions } from "../../dist/src/store/submissions/recent.js";
import { newMemory } from "./memory.js";

export const ALL_ON = { input: (input) => input, beforeClose() {}, memory: newMemory };

const nothing = () => [];
const { count } = ReceiptCounter.prototype;

/** As if every receipts page had been empty before the submission. */
async function countNothing(...given) {
  return (await count.apply(this, given)).map((each) => ({ ...each, records: [] }));
}

/** `replaces` lists an object of the product's, and the methods that it gets in place of its own. */
const SWITCHES = {
  ...Object.fromEntries(RULES.map((rule) => [rule.name, { replaces: [rule, { find: () => undefined }] }])),
  ...Object.fromEntries(OUTBOX_RULES.map((rule) => [rule.name, { replaces: [rule, { refusal: () => undefined }] }])),
  reload: { input: (input) => ({ ...input, writes: input.writes.map((write) => ({ ...write, reload: undefined })) }) },
  memory: { memory: () => undefined },
  unseen: { beforeClose: ({ entries }) => entries.forEach((entry) => (entry.seen = true)) },
  finish: { replaces: [Journal.prototype, { unknown: nothing, unmet: nothing }] },
  count: { replaces: [ReceiptCounter.prototype, { count: countNothing }] },
  rivals: { replaces: [RecentSubmissions.prototype, { around: nothing }] },
};

export const RULE_NAMES = Object.keys(SWITCHES);

/** Calls `run` with the switches to play by. With no name, every rule is on. */
export async function without(name, run) {
  if (name !== undefined && !RULE_NAMES.includes(name))
    throw new Error(`There is no rule "${name}". The rules are ${RULE_NAMES.join(", ")}.`);
  const { replaces: [owner, methods] = [{}, {}], ...switches } = SWITCHES[name] ?? {};
  const own = Object.fromEntries(Object.keys(methods).map((key) => [key, owner[key]]));
  Object.assign(owner, methods);
  try {
    return await run({ ...ALL_ON, ...switches });
  } finally {
    Object.assign(owner, own);
  }
}
