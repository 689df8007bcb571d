/** The name of every rule that a stand-in enforces, such as "anthropic/beta-header". */
export const RULES = [];

export class Refusal extends Error {
  constructor(rule, message, { status = 400, code } = {}) {
    super(message);
    Object.assign(this, { rule, status, code });
  }
}

/**
 * Declares rules by name, each with its complaint, and returns the function that enforces one:
 * `must(name, holds, subject?, { status, code }?)`.
 */
export function defineRules(group, complaints) {
  RULES.push(...Object.keys(complaints).map((name) => `${group}/${name}`));
  return (name, holds, subject, reply) => {
    if (!complaints[name]) throw new Error(`Test bug: ${group} has no rule ${name}`);
    if (holds) return;
    throw new Refusal(`${group}/${name}`, subject ? `${subject}: ${complaints[name]}` : complaints[name], reply);
  };
}

/** A brain may make only the native calls that a real model could have made. */
export function checkOffered(offered, { name }) {
  if (!offered) throw new Error(`Test bug: the brain made the native call ${name}, which the request does not offer`);
}

export const hasOnly = (object, keys) => Object.keys(object).every((key) => keys.includes(key));
export const isUnique = (list) => new Set(list).size === list.length;
export const isSize = (value) => Number.isInteger(value) && value > 0;
