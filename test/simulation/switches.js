// Switches one of the product's rules off, to show that the simulation notices.
import { RULES } from "../../dist/src/loop/journal/rules.js";
import { newMemory } from "./memory.js";

export const ALL_ON = { input: (input) => input, beforeClose() {}, memory: newMemory };

const OUTSIDE_THE_TABLE = {
  reload: { input: (input) => ({ ...input, writes: input.writes.map((write) => ({ ...write, reload: undefined })) }) },
  memory: { memory: () => undefined },
  unseen: { beforeClose: ({ entries }) => entries.forEach((entry) => (entry.seen = true)) },
};

export const RULE_NAMES = [...RULES.map(({ name }) => name), ...Object.keys(OUTSIDE_THE_TABLE)];

/** Calls `run` with the switches to play by. With no name, every rule is on. */
export async function without(name, run) {
  if (name !== undefined && !RULE_NAMES.includes(name))
    throw new Error(`There is no rule "${name}". The rules are ${RULE_NAMES.join(", ")}.`);
  const rule = RULES.find((each) => each.name === name);
  const { find } = rule ?? {};
  if (rule) rule.find = () => undefined;
  try {
    return await run({ ...ALL_ON, ...OUTSIDE_THE_TABLE[name] });
  } finally {
    if (rule) rule.find = find;
  }
}
