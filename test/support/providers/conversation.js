// The form that every provider's request is read into. A turn is { role, text, images, calls, results, acknowledged }.
import { defineRules } from "./rules.js";

const must = defineRules("all", {
  "user-at-ends": "the conversation must begin and end with the user",
  "tool-name": "the tool's name is too long or has a character that is not allowed",
  "tool-schema": "the tool's schema must be an object with no union at its top",
  "empty-turn": "a turn must not be empty",
  surrogate: "the text has a lone surrogate",
  pairing: "every call needs its result, in order",
});

/** Consecutive items of one side make one turn. */
export function turnFor(turns, role) {
  if (turns.at(-1)?.role !== role) turns.push({ role, text: "", images: [], calls: [], results: [], acknowledged: [] });
  return turns.at(-1);
}

/** What every provider demands. */
export function checkConversation({ tools, turns }, toolName = /^[\w-]{1,64}$/) {
  must("user-at-ends", turns[0]?.role === "user" && turns.at(-1).role === "user");
  for (const { name = "", parameters = { type: "object" } } of tools) {
    const { type, anyOf, oneOf, allOf } = parameters;
    must("tool-name", toolName.test(name), name);
    must("tool-schema", /^object$/i.test(type) && !anyOf && !oneOf && !allOf, name);
  }
  const ids = (list) => JSON.stringify(list.map(({ id }) => id));
  for (const [index, { role, text, images, calls, results }] of turns.entries()) {
    if (role === "user") must("pairing", ids(results) === ids(turns[index - 1]?.calls ?? []));
    must("empty-turn", text.trim() || images.length + calls.length + results.length > 0);
    must("surrogate", text.isWellFormed() && results.every((result) => String(result.text).isWellFormed()));
  }
}

/** Every schema within a schema, itself first. */
export function schemasIn(schema) {
  if (typeof schema !== "object" || schema === null) return [];
  const { properties = {}, $defs = {}, items, anyOf = [], oneOf = [] } = schema;
  const inner = [...Object.values(properties), ...Object.values($defs), items, ...anyOf, ...oneOf];
  return [schema, ...inner.flatMap(schemasIn)];
}
